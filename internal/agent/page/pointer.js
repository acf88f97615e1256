// Whether an element can take the pointer, and seeing to it that nothing else gets it.

/** @typedef {{x: number, y: number}} Point */

/** @param {Element} element @param {string} why */
const notActionable = (element, why) => new Failure('not_actionable', `${mention(element)} ${why}`);

/** @param {Point} point */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit?.shadowRoot && (inner = hit.shadowRoot.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

/** Whether a click that lands on hit is one on the element. @param {Element} element @param {Element | null} hit */
function receives(element, hit) {
  if (!hit) return false;
  // Text in a slot is hit as its host, and an icon may leave its clicks to its button.
  const within = element.closest('button, a[href], [role=button]') === hit || (hit.shadowRoot !== null && encloses(hit, element) && element.querySelector('slot') !== null);
  return within || encloses(element, hit) || controlOf(hit) === element;
}

/** The middles of the parts of an element that are in the viewport, and then points nearer its corners. @param {Element} element @returns {Point[]} */
function pointsOf(element) {
  const boxes = [...element.getClientRects(), boxOfText(element)].slice(0, 4).flatMap(box => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    return width >= 1 && height >= 1 ? [{ left, top, width, height }] : [];
  });
  return [[0.5, 0.5], [0.15, 0.15], [0.85, 0.85]].flatMap(([across = 0, down = 0]) => boxes.map(box => ({ x: box.left + box.width * across, y: box.top + box.height * down })));
}

/** @param {Element} element */
function isMoving(element) {
  const moves = /transform|translate|scale|rotate|left|right|top|bottom|width|height|margin|inset/i;
  return /** @type {Document | ShadowRoot} */ (element.getRootNode()).getAnimations().some(({ playState, effect, timeline }) =>
    playState === 'running' && timeline instanceof DocumentTimeline && effect instanceof KeyframeEffect && effect.target && !effect.pseudoElement && encloses(effect.target, element) &&
    effect.getComputedTiming().endTime !== Infinity && effect.getKeyframes().some(frame => Object.keys(frame).some(property => moves.test(property) && !/color/i.test(property))));
}

/** @param {Element} element @param {ScrollLogicalPosition} block */
const bringIntoView = (element, block) => element.scrollIntoView({ block, inline: block, behavior: 'instant' });

/** Scrolls only if need be, and then to several places, since a sticky bar may be in the way. @param {Element} element */
function reach(element) {
  let cover = null;
  for (const block of /** @type {const} */ ([undefined, 'center', 'start', 'end', 'center'])) {
    if (block) bringIntoView(element, block);
    for (const point of pointsOf(element)) {
      const hit = elementAt(point);
      if (hit && receives(element, hit)) return { point, hit };
      cover ??= block ? hit : null;
    }
  }
  if (getComputedStyle(element).pointerEvents === 'none') return notActionable(element, 'takes no pointer events');
  return notActionable(element, cover ? `is covered by ${mention(cover)}` : 'is outside the viewport');
}

/**
 * Says where to point at an element, and what a click there would press. `loosely` is for a drop, where what is being dragged is in the way.
 * @param {{ref: string, press: boolean, loosely?: boolean}} request
 */
function aim({ ref, press, loosely }) {
  const element = elementOf(ref);
  if (loosely) {
    const box = reveal({ ref });
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }
  if (press && isDisabled(controlOf(element))) throw notActionable(element, 'is disabled');
  if (isMoving(element)) throw notActionable(element, 'is still moving');
  let reached = isVisible(element) ? reach(element) : notActionable(element, 'is not visible');
  // A styled checkbox is often hidden behind its label.
  for (const label of reached instanceof Failure ? labelsOf(element).filter(isVisible) : []) {
    const instead = reach(label);
    if (!(instead instanceof Failure) && controlOf(instead.hit) === element) reached = instead;
  }
  if (reached instanceof Failure) throw reached;
  if (press) guard(element);
  return { ...reached.point, labels: [element, reached.hit].flatMap(pressedLabels) };
}

/**
 * Carries a point from within a frame to the document of its owner, and into view. `apart` says that the frame is in another process.
 * @param {Point & {press: boolean, apart: boolean, anywhere?: boolean}} request @param {HTMLElement} owner
 */
async function through({ x, y, press, apart, anywhere }, owner) {
  const outside = () => {
    const [box, style] = [owner.getBoundingClientRect(), getComputedStyle(owner)];
    const scale = box.width / owner.offsetWidth || 1;
    return { x: box.left + (owner.clientLeft + parseFloat(style.paddingLeft) + x) * scale, y: box.top + (owner.clientTop + parseFloat(style.paddingTop) + y) * scale };
  };
  if (elementAt(outside()) !== owner) bringIntoView(owner, 'center');
  if (!elementAt(outside())) scrollBy({ left: outside().x - innerWidth / 2, top: outside().y - innerHeight / 2, behavior: 'instant' });
  // Input is routed between processes by the last frame that was drawn.
  if (apart && self === top) await nextFrame().then(nextFrame);
  const hit = elementAt(outside());
  if (hit !== owner && !anywhere) throw notActionable(owner, hit ? `is covered by ${mention(hit)}` : 'is outside the viewport');
  if (press) guard(null);
  return outside();
}

/** A tab that is not shown draws no frames. */
const nextFrame = () => new Promise(resolve => {
  requestAnimationFrame(resolve);
  setTimeout(resolve, 100);
});

/** @type {{lifted: AbortController, landed?: boolean, on?: Element, drag?: DragEvent} | undefined} */
let guarding;

/**
 * The page may move between aiming and pressing. If the press lands elsewhere, the page is kept from hearing of any of it, so it can be sent again.
 * @param {Element | null} element
 */
function guard(element) {
  guarding?.lifted.abort();
  /** @type {NonNullable<typeof guarding>} */
  const state = (guarding = { lifted: new AbortController() });
  const options = { capture: true, signal: state.lifted.signal };
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu']) {
    addEventListener(type, event => {
      if (!event.isTrusted) return;
      state.on ??= /** @type {Element} */ (event.composedPath().find(node => node instanceof Element));
      state.landed ??= element !== null && receives(element, state.on);
      if (state.landed) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }, options);
  }
  addEventListener('dragstart', event => void (state.drag = event), options);
}

/** Lifts the guard, and says what took the press in the element's place, if anything did. */
function verdict() {
  const state = guarding;
  state?.lifted.abort();
  guarding = undefined;
  return { instead: state?.landed === false && state.on ? mention(state.on) : '', dragging: state?.drag?.defaultPrevented === false };
}

/** Brings an element into view, and gives its box. @param {{ref: string}} request */
function reveal({ ref }) {
  const element = elementOf(ref);
  if (!isVisible(element)) throw notActionable(element, 'is not visible');
  bringIntoView(element, 'nearest');
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/** Waits until the page has drawn two frames without scrolling. */
async function stillness() {
  let quiet = 0;
  const done = new AbortController();
  addEventListener('scroll', () => void (quiet = 0), { capture: true, signal: done.signal });
  for (let frames = 0; quiet++ < 2 && frames < 60; frames++) await nextFrame();
  done.abort();
  return { x: scrollX, y: scrollY };
}

/** What a press on an element would say that it does. A field does nothing. @param {Element} element */
function pressedLabels(element) {
  const control = closestDrawn(controlOf(element), outer => controlRoles.has(roleOf(outer))) ?? element;
  return fieldRoles.has(roleOf(control)) ? [] : [nameOf(control), briefText(control)].filter(text => text && (control !== element || roleOf(control) !== 'generic' || text.length <= 80));
}
