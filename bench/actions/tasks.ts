// What is done on each page, as steps that tabhutch and SwiftBrowse both read. Playwright's calls are derived from them.
export type Target = { by: 'role'; role: string; name: string; exact: boolean } | { by: 'css'; selector: string };

export type Field =
  | { op: 'fill'; target: Target; value: string }
  | { op: 'select_option'; target: Target; option: string }
  | { op: 'check'; target: Target };

interface Condition {
  type: 'text_visible';
  text: string;
}

export type Step =
  | Field
  | { op: 'navigate'; url: string }
  | { op: 'get_page_snapshot' }
  | { op: 'click'; target: Target; expect?: Condition }
  | { op: 'press_key'; key: string }
  | { op: 'wait_for'; condition: Condition };

/** Several fields in one call. */
export interface FillForm {
  op: 'fill_form';
  fields: Field[];
}

const role = (role: string, name: string, exact = true): Target => ({ by: 'role', role, name, exact });
const open = (url: string): Step => ({ op: 'navigate', url });
const click = (target: Target): Step => ({ op: 'click', target });
const see = (text: string): Step => ({ op: 'wait_for', condition: { type: 'text_visible', text } });
const look: Step = { op: 'get_page_snapshot' };

/** SwiftBrowse tells agents to pass expect, and without it may watch the page for 150 ms. The wait is for all, as Playwright has no expect. */
const clickToSee = (target: Target, text: string): Step[] => [{ op: 'click', target, expect: { type: 'text_visible', text } }, see(text)];

function form<Filling>(n: number, fill: (fields: Field[]) => Filling[]): (Step | Filling)[] {
  const typed = { 'Full name': `Ada ${n}`, Email: `ada${n}@example.com`, Company: 'Engines Ltd', Notes: 'Call after noon' };
  const fields: Field[] = [
    ...Object.entries(typed).map(([name, value]): Field => ({ op: 'fill', target: role('textbox', name), value })),
    { op: 'select_option', target: role('combobox', 'Plan'), option: 'Team' },
    { op: 'check', target: role('checkbox', 'I agree to the terms') },
  ];
  const received = `Received ${Object.values(typed).join(', ')}, Team, agreed.`;
  return [open('/form'), look, ...fill(fields), ...clickToSee(role('button', 'Create account'), received)];
}

function table(rows: number, n: number): Step[] {
  const row = rows - 10 - n;
  return [open(`/table-${rows}`), look, ...clickToSee(role('button', `Open item ${row}`), `Showing item ${row}.`)];
}

function swagger(n: number): Step[] {
  const thing = 10 + n;
  return [
    open('/swagger'), see(`Read thing ${thing}`), look,
    click(role('button', `Read thing ${thing}`, false)), click(role('button', 'Try it out')),
    ...clickToSee(role('button', 'Execute'), `This is thing number ${thing}.`),
  ];
}

function todo(n: number): Step[] {
  const add = (value: string): Step[] => [{ op: 'fill', target: role('textbox', 'What needs to be done?'), value }, { op: 'press_key', key: 'Enter' }];
  return [
    open('/todo/index.html'), see('todos'), look, ...['Water the plants', `Write letter ${n}`, 'Walk the dog'].flatMap(add),
    // Its checkboxes have no names.
    { op: 'check', target: { by: 'css', selector: '#todo-list li:nth-child(2) .toggle' } }, see('2 items left'),
  ];
}

/** Each takes a number from 0 to 29, which varies its values. Its last step fails unless the others did their work. */
export const tasks = {
  form: (n: number) => form(n, (fields) => fields),
  'form-at-once': (n: number) => form(n, (fields): FillForm[] => [{ op: 'fill_form', fields }]),
  'table-400': (n: number) => table(400, n),
  'table-4000': (n: number) => table(4000, n),
  swagger,
  todo,
};

export type TaskName = keyof typeof tasks;
export const taskNames = Object.keys(tasks) as TaskName[];
