// All that is shown beside the frame. Titles, addresses and messages are a page's, and are only ever set as text.

/**
 * @typedef {object} Scene
 * @property {string} state
 * @property {boolean} control
 * @property {{id: string, title: string, url: string}[]} tabs
 * @property {string} current
 * @property {boolean} screen
 * @property {string} [problem]
 * @property {string} [refusal]
 * @property {{type: string, message: string, defaultPrompt: string}} [dialog]
 * @property {{selection?: string, chooser?: string, options?: {label: string, selected: boolean, disabled: boolean}[]}} prompts
 */

/** @type {Scene} */
let scene = { state: '', control: false, tabs: [], current: '', screen: false, prompts: {} };
const address = part('address', HTMLInputElement);
const answer = part('answer', HTMLInputElement);
const chosenFiles = part('files', HTMLInputElement);
const keys = part('keys', HTMLTextAreaElement);
document.body.classList.toggle('bare', new URLSearchParams(location.search).get('bare') === '1');

/** @param {string} text @param {() => void} press @param {Partial<HTMLButtonElement>} [more] */
const button = (text, press, more) => Object.assign(document.createElement('button'), { textContent: text, onclick: press }, more);

/** @param {Scene} [next] */
function showScene(next = scene) {
  const before = scene;
  const differs = (/** @type {(of: Scene) => unknown} */ read) => JSON.stringify(read(before)) !== JSON.stringify(read(next));
  scene = next;
  const awake = scene.state === 'awake';
  const current = scene.tabs.find(tab => tab.id === scene.current);
  document.body.classList.toggle('controls', scene.control);
  document.body.classList.toggle('awake', awake);
  document.body.classList.toggle('whole', scene.screen);
  document.title = current?.title ? `${current.title} · tabhutch` : 'tabhutch';
  part('badge').textContent = awake ? (scene.control ? 'In control' : 'Watching') : scene.state.replace(/^./, first => first.toUpperCase());
  address.readOnly = !scene.control;
  if (document.activeElement !== address || differs(of => of.current)) address.value = current?.url === 'about:blank' ? '' : (current?.url ?? '');
  if (differs(of => [of.tabs, of.current, of.control])) showTabs();
  if (differs(of => of.dialog)) showDialog(current?.url ?? '');
  if (differs(of => of.prompts.options)) showOptions();
  if (differs(of => of.prompts.chooser)) {
    Object.assign(chosenFiles, { value: '', multiple: scene.prompts.chooser === 'selectMultiple' });
    reveal('chooser', scene.prompts.chooser, chosenFiles);
  }
  if (differs(of => of.prompts.selection)) offerSelection();
  if (differs(of => of.refusal) && scene.refusal) toast(scene.refusal);
  if (scene.problem) showNotice('Nothing to show', scene.problem);
  else if (awake && scene.current && scene.tabs.length === 0) showNotice('No tab is open', scene.control ? 'The + button opens one.' : 'One shows here as soon as it opens.');
  else if (canvas.hidden && !awake) showNotice(scene.state === 'starting' ? 'Starting' : `This session is ${scene.state}`, 'It shows here as soon as it is awake.');
  else showNotice('', '');
}

function showTabs() {
  const focused = [...part('tabs').querySelectorAll('button')].findIndex(one => one === document.activeElement);
  part('tabs').replaceChildren(...scene.tabs.map(({ id, title, url }) => {
    const name = url === 'about:blank' ? 'New tab' : title || url || 'Loading…';
    const tab = Object.assign(document.createElement('div'), { className: 'tab' });
    tab.append(
      button(name, () => send({ type: 'switch', tab: id }), { title: name, disabled: !scene.control, ariaCurrent: String(id === scene.current) }),
      button('×', () => send({ type: 'close', tab: id }), { className: 'icon control', ariaLabel: `Close ${name}` }),
    );
    return tab;
  }));
  part('tabs').querySelectorAll('button')[focused]?.focus();
  const current = part('tabs').querySelector('[aria-current=true]');
  if (current instanceof HTMLElement) part('tabs').scrollLeft = current.offsetLeft - 100;
}

/** Shows a card with the focus in it, or hides it and gives that back. @param {string} id @param {unknown} shown @param {HTMLElement | null} first */
function reveal(id, shown, first) {
  const hadFocus = part(id).contains(document.activeElement);
  part(id).hidden = !shown;
  if (shown && scene.control && document.hasFocus()) first?.focus();
  else if (hadFocus) focusPage();
}

/** @param {string} url */
function showDialog(url) {
  const { type = '', message = '', defaultPrompt = '' } = scene.dialog ?? {};
  part('dialogTitle').textContent = type === 'beforeunload' ? 'Leave this page?' : `${URL.parse(url)?.host || 'The page'} says`;
  part('dialogText').textContent = type === 'beforeunload' ? 'Changes may not be saved.' : message;
  Object.assign(answer, { hidden: type !== 'prompt', value: defaultPrompt });
  part('dismiss').hidden = type === 'alert';
  reveal('dialog', type, type === 'prompt' ? answer : part('accept'));
}

function showOptions() {
  const options = (scene.prompts.options ?? []).map(({ label, selected, disabled }, index) =>
    button(label, () => send({ type: 'choose', index }), { role: 'option', ariaSelected: String(selected), disabled }));
  reveal('list', false, null);
  part('options').replaceChildren(...options);
  reveal('list', options.length, options.find(one => one.ariaSelected === 'true' && !one.disabled) ?? options.find(one => !one.disabled) ?? null);
}

/** @param {string} title @param {string} text @param {boolean} [mayRetry] */
function showNotice(title, text, mayRetry) {
  part('notice').hidden = !title;
  part('noticeTitle').textContent = title;
  part('noticeText').textContent = text;
  part('again').hidden = !mayRetry;
}

/** @param {string} title @param {string} text @param {boolean} mayRetry */
function showLoss(title, text, mayRetry) {
  showScene({ ...scene, state: 'offline', control: false, dialog: undefined, prompts: {} });
  showNotice(title, text, mayRetry);
}

let toastTimer = 0;

/** @param {string} text */
function toast(text) {
  Object.assign(part('toast'), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (part('toast').hidden = true), 8000);
}

part('again').onclick = () => {
  showNotice('Connecting', '');
  connect();
};
for (const type of ['back', 'forward', 'reload']) part(type).onclick = () => send({ type });
part('open').onclick = () => {
  send({ type: 'open' });
  address.focus();
};
address.onfocus = () => address.select();
part('bar').onsubmit = event => {
  event.preventDefault();
  const typed = address.value.trim();
  const scheme = /^(\w[\w+.-]*:(?!\d+(\/|$)))/.test(typed) ? '' : /^([\w.]*localhost|[\d.]+|\[.*\])(:|\/|$)/.test(typed) ? 'http://' : 'https://';
  if (typed) send({ type: 'go', url: scheme + typed });
  focusPage();
};
part('dialog').onsubmit = event => {
  event.preventDefault();
  send({ type: 'dialog', accept: true, text: answer.value });
};
part('dismiss').onclick = () => send({ type: 'dialog', accept: false });
part('closeList').onclick = () => send({ type: 'choose', index: -1 });
part('closeChooser').onclick = () => send({ type: 'files', files: [] });
for (const [card, cancel] of Object.entries({ dialog: 'dismiss', list: 'closeList', chooser: 'closeChooser' })) {
  part(card).addEventListener('keydown', ({ key }) => key === 'Escape' && part(cancel).click());
}

part('options').onkeydown = event => {
  const all = /** @type {HTMLElement[]} */ ([...part('options').querySelectorAll(':enabled')]);
  const at = all.findIndex(one => one === document.activeElement);
  const byLetter = /^\S$/.test(event.key) ? [...all.slice(at + 1), ...all].find(one => one.textContent?.toLowerCase().startsWith(event.key.toLowerCase())) : undefined;
  const next = { ArrowDown: all[at + 1], ArrowUp: all[at - 1], Home: all[0], End: all.at(-1) }[event.key] ?? byLetter;
  if (next) event.preventDefault();
  next?.focus();
};

chosenFiles.onchange = async () => {
  try {
    const files = await Promise.all([...(chosenFiles.files ?? [])].map(async file => {
      const stored = await (await fetch(`files/${encodeURIComponent(file.name)}`, { method: 'PUT', body: file })).json();
      if (!stored.path) throw new Error(stored.detail);
      return stored.path;
    }));
    send({ type: 'files', files });
  } catch (error) {
    toast(`The file was not sent: ${error instanceof Error ? error.message : error}`);
  }
};
