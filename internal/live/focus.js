// What the live view asks of a frame, in an isolated world. The file is one expression, with no semicolon after it.
({
  focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  },

  inFront: () => document.visibilityState === 'visible' && document.hasFocus(),

  look() {
    const element = this.focused();
    if (!document.hasFocus() || element?.matches('iframe, frame')) return {};
    const open = element instanceof HTMLSelectElement && element.matches(':open') && getComputedStyle(element).appearance !== 'base-select';
    const options = open ? [...element.options].slice(0, 5000).map(one => ({ label: one.label.slice(0, 200), selected: one.selected, disabled: one.matches(':disabled, [hidden]') })) : undefined;
    return { focused: true, options, selection: element?.matches('[type=password]') ? '' : String(getSelection()).slice(0, 1e6) };
  },

  /** @param {number} index */
  choose(index) {
    const select = this.focused();
    if (!(select instanceof HTMLSelectElement) || !select.options[index] || index === select.selectedIndex) return;
    select.selectedIndex = index;
    for (const type of ['input', 'change']) select.dispatchEvent(new Event(type, { bubbles: true, composed: type === 'input' }));
  },
})
