import { copyButton } from '../lib/copy.js';
import { ask, confirm, field, nameRule } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { ago, button, empty, heading, iconButton, loaded, paged, table } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { call } from '../lib/server.js';

const place = { page: 0 };

const askToMake = () => ask({
  title: 'New key',
  body: () => [field('Project', 'project', { ...nameRule, required: true }, 'It is made if it is new.'), field('Note', 'name', { maxlength: 200 }, 'Optional. What the key is for.')],
  submit: 'Create',
  async run(value) {
    /** @type {API.Key} */
    const { key = '', project } = await call('POST', 'v1/keys', { project: value('project'), name: value('name') });
    ask({ title: `The new key of ${project}`, body: () => [h('p', {}, 'Copy it now. It is not shown again.'), h('div.secret', {}, h('code', {}, key), copyButton('the key', key))] });
  },
});

/** @param {API.Key} key */
const askToRevoke = (key) => confirm(`Revoke ${key.name || key.id}?`, `The connections that were made with it end at once. The sessions and profiles of ${key.project} stay.`, 'Revoke', async () => {
  await call('DELETE', `v1/keys/${encodeURIComponent(key.id)}`);
  return 'Revoked the key.';
});

export const keysView = () => [
  heading('Keys', 'A key sees only its project’s sessions, profiles and usage.', button('New key', 'plus', askToMake, { class: 'primary' })),
  loaded(remote('keys', () => call('GET', 'v1/keys'), { every: 10_000 }), (/** @type {{keys: API.Key[] | null}} */ { keys }) => {
    if (!keys?.length) return empty('key', 'No keys yet', 'Give each team or agent a key, and keep the server’s token to yourself.');
    const [shown, pager] = paged(keys, place, 100);
    return [table(['Project', 'Note', '?Id', '>Made', '>'], shown.map((key) => ({
      key: key.id,
      cells: [h('b.breaks', {}, key.project), h('span.breaks', {}, key.name), h('code.muted', {}, key.id), ago(key.created_at), iconButton(`Revoke ${key.name || key.id}`, 'trash', () => askToRevoke(key))],
    }))), pager];
  }),
];
