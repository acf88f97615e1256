// The pages, and what is done on each. Roles and names are compared again after every step.

export interface Library {
  /** That of its file in pages/. */
  name: string;
  steps: object[];
}

const click = (target: string | object, expect?: object) => ({ op: 'click', target, expect });
const fill = (target: string, value: string) => ({ op: 'fill', target, value });
const check = (target: string) => ({ op: 'check', target });
const shows = (text: string) => ({ type: 'text_visible', text });
const lacks = (text: string) => ({ type: 'text_absent', text });

const usual = [
  fill('Email', 'ada@example.com'), check('Agree'), check('Wi-Fi'), check('Pro'), click('Second', shows('Panel two')),
  click('Actions'), click('Rename', lacks('Rename')), click('Open dialog'), fill('Guest', 'Bob'), click('Cancel', lacks('Who is it for?')),
];
const choose = [click('Size'), click('Large')];
const suggest = [fill('City', 'Li'), click('Lima')];
const day = fill('Day', '2020-02-03');

export const libraries: Library[] = [
  { name: 'bootstrap', steps: [...usual, { op: 'select_option', target: 'Size', option: 'Large' }, day, fill('Volume', '70'), click('Details', shows('Some more'))] },
  { name: 'mui', steps: [...usual, ...choose, ...suggest, day, fill('Volume', '70'), click('Details', shows('More')), check('4 Stars')] },
  { name: 'react-aria', steps: [...usual, ...choose, ...suggest, fill('month, Day', '2'), click('Calendar Day'), click('15'), click('Details', shows('More')), check('Select Ada')] },
  { name: 'shoelace', steps: [...usual, ...choose, day, fill('Volume', '70'), click('Details', shows('More')), check('Italic'), click('Drafts')] },
  {
    name: 'swagger-ui',
    steps: [click('List pets'), click('Try it out'), fill('limit', '5'), click('Execute', shows('Server response')), click('Add a pet'), click('Authorize'), click('Close')],
  },
  { name: 'ant-design', steps: [...usual, ...choose, click('Day'), click('15'), click('Details', shows('More'))] },
  { name: 'material-web', steps: [...usual, ...choose, fill('Seats', '3'), click('Unread')] },
];
