// The pointer and the keyboard. Keys go to a hidden field, so that input methods, pasting and copying are the viewer's own browser's.

const onMac = /Mac|iP(hone|ad)/.test(navigator.platform);

/** CDP's bits. A Mac's Command is the session's Control. @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }) => Number(altKey) | (ctrlKey || (onMac && metaKey) ? 2 : 0) | (metaKey && !onMac ? 4 : 0) | (shiftKey ? 8 : 0);

/** @param {{clientX: number, clientY: number}} at */
function spotOf({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect();
  return { x: (clientX - box.left) / box.width, y: (clientY - box.top) / box.height };
}

/** It would open a phone's keyboard, which has a button of its own. */
function focusPage() {
  if (matchMedia('(pointer: coarse)').matches) return;
  keys.focus({ preventScroll: true });
}

/** The field holds the page's selection, for copying. Without one it holds a space, or a phone would send no Backspace. */
function offerSelection() {
  if (composing) return;
  keys.value = scene.prompts.selection || ' ';
  keys.select();
}

let composing = false;
let pressed = false;

/** @param {string} type @param {MouseEvent} event */
function sendMouse(type, event) {
  const { button, buttons, detail } = event;
  send({ type, ...spotOf(event), button, buttons, count: detail, modifiers: modifiersOf(event) });
}

canvas.onmousedown = (/** @type {MouseEvent} */ event) => {
  if (!scene.control) return;
  event.preventDefault();
  // As in any browser, a press beside an open list only closes it.
  if (scene.prompts.options) return send({ type: 'choose', index: -1 });
  pressed = true;
  keys.focus({ preventScroll: true });
  sendMouse('down', event);
};
addEventListener('mousemove', event => scene.control && (pressed || event.target === canvas) && sendMouse('move', event));
addEventListener('mouseup', event => {
  if (pressed) sendMouse('up', event);
  pressed &&= event.buttons !== 0;
});
canvas.oncontextmenu = () => !scene.control;
canvas.addEventListener('wheel', event => {
  if (!scene.control) return;
  event.preventDefault();
  const unit = [1, 40, 600][event.deltaMode] ?? 1;
  send({ type: 'wheel', ...spotOf(event), dx: event.deltaX * unit, dy: event.deltaY * unit, modifiers: modifiersOf(event) });
}, { passive: false });

/** @type {{x: number, y: number, moved?: boolean} | undefined} */
let finger;
let touching = false;

/** A whole screen has only a mouse: a tap clicks, and a drag turns the wheel. @param {string} type @param {Touch} touch */
function touchScreen(type, touch) {
  const at = spotOf(touch);
  const [dx, dy] = [((finger?.x ?? 0) - at.x) * canvas.width, ((finger?.y ?? 0) - at.y) * canvas.height];
  if (type === 'touchStart') {
    finger = at;
  } else if (type === 'touchMove' && (finger?.moved || Math.hypot(dx, dy) > 20)) {
    send({ type: 'wheel', ...at, dx, dy });
    finger = { ...at, moved: true };
  } else if (type === 'touchEnd' && !finger?.moved) {
    for (const type of ['down', 'up']) send({ type, ...at, count: 1 });
  }
}

for (const type of ['touchStart', 'touchMove', 'touchEnd', 'touchCancel']) {
  canvas.addEventListener(/** @type {'touchstart'} */ (type.toLowerCase()), event => {
    if (!scene.control || !event.changedTouches[0]) return;
    // Or a click would follow.
    if (type === 'touchEnd' && event.cancelable) event.preventDefault();
    // Two fingers zoom and move the view itself, which is small on a phone.
    const sent = event.touches.length > 1 ? 'touchCancel' : type;
    if (sent !== 'touchStart' && !touching) return;
    touching = sent === 'touchStart' || sent === 'touchMove';
    if (scene.screen) touchScreen(sent, event.changedTouches[0]);
    else send({ type: sent, touches: touching ? [spotOf(event.changedTouches[0])] : [] });
  }, { passive: false });
}

/** @param {string} key @param {number} keyCode */
function strike(key, keyCode) {
  for (const type of ['keyDown', 'keyUp']) send({ type, key, code: key, keyCode, text: key === 'Enter' && type === 'keyDown' ? '\r' : '' });
}

keys.onkeydown = keys.onkeyup = (/** @type {KeyboardEvent} */ event) => {
  const { key, code, keyCode } = event;
  const down = event.type === 'keydown';
  // AltGr, and a Mac's Option, make characters.
  const makesText = [...key].length === 1 && (event.getModifierState('AltGraph') || !(event.ctrlKey || event.metaKey || (event.altKey && !onMac)));
  const modifiers = modifiersOf(event) & (makesText ? 8 : 15);
  const clipboard = (modifiers & 2 && [67, 86, 88].includes(keyCode)) || (modifiers === 8 && key === 'Insert');
  if (event.isComposing || keyCode === 229 || key === 'Dead' || key === 'Unidentified' || clipboard) return;
  event.preventDefault();
  if (key === 'Escape' && event.shiftKey) return document.body.classList.contains('bare') ? keys.blur() : address.focus();
  const text = makesText ? key : key === 'Enter' && modifiers % 8 === 0 ? '\r' : '';
  send({ type: down ? 'keyDown' : 'keyUp', key, code, keyCode, modifiers, text: down ? text : '' });
  // A Mac tells of no release while Command is down.
  if (down && onMac && event.metaKey && key !== 'Meta') send({ type: 'keyUp', key, code, keyCode, modifiers });
};

keys.addEventListener('compositionstart', () => (composing = true));
keys.addEventListener('compositionend', ({ data }) => {
  composing = false;
  if (data) send({ type: 'text', text: data });
  offerSelection();
});
keys.onbeforeinput = (/** @type {InputEvent} */ event) => {
  if (composing || !event.cancelable) return;
  event.preventDefault();
  if (event.inputType === 'deleteContentBackward') strike('Backspace', 8);
  else if (event.inputType === 'insertLineBreak') strike('Enter', 13);
  else if (event.data) send({ type: 'text', text: event.data });
};
keys.onpaste = (/** @type {ClipboardEvent} */ event) => {
  event.preventDefault();
  const text = event.clipboardData?.getData('text/plain') ?? '';
  if (text.length > 500000) toast('That is too much to paste: the limit is 500,000 characters.');
  else if (text) send({ type: 'text', text });
};
keys.oncopy = keys.oncut = (/** @type {ClipboardEvent} */ event) => {
  event.preventDefault();
  if (!scene.prompts.selection) return;
  event.clipboardData?.setData('text/plain', scene.prompts.selection);
  if (event.type === 'cut') strike('Delete', 46);
};
keys.onfocus = offerSelection;
part('keyboard').onclick = () => keys.focus({ preventScroll: true });
