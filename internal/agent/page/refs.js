// A ref names one element for as long as that lasts. No two in a session have the same, so the server says which comes next.

let nextRef = 0;
/** @type {WeakMap<Element, string>} */
const refs = new WeakMap();
/** @type {Map<string, WeakRef<Element>>} */
const referents = new Map();

/** @param {Element} element */
function refOf(element) {
  let ref = refs.get(element);
  if (!ref) {
    refs.set(element, (ref = `e${nextRef++}`));
    referents.set(ref, new WeakRef(element));
  }
  return ref;
}

/** @param {string} ref */
function elementOf(ref) {
  const element = referents.get(ref)?.deref();
  if (!element?.isConnected) throw new Failure('stale_element', `${ref} has left the page`);
  return element;
}

/** @param {Element} element */
function describe(element) {
  const control = fieldOf(element);
  const secret = isSecret(control);
  const value = secret ? undefined : valueOf(control);
  return {
    ref: refOf(element), role: roleOf(element), name: clip(nameOf(element) || briefText(element), 200), tag: element.localName,
    input_type: secret ? 'password' : control instanceof HTMLInputElement ? control.type : undefined,
    value: value && clip(value, 200), checked: checkedOf(control), disabled: isDisabled(control), visible: isVisible(element),
  };
}

/** @param {Element} element */
const briefText = element => (fieldRoles.has(roleOf(element)) || (element.textContent ?? '').length > 2000 ? '' : shownText(element));

/** How a message names an element. @param {Element} element */
function mention(element) {
  const id = element.getAttribute('id');
  const text = clip(nameOf(element) || briefText(element), 60);
  return `<${element.localName}${id ? `#${clip(id, 40)}` : ''}>${text && ` ${JSON.stringify(text)}`} [${refOf(element)}]`;
}
