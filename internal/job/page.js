// What jobs do in a page's own world. The file is one expression, with no semicolon after it.
({
  /** @param {HTMLElement} tag @param {boolean} loads */
  add: (tag, loads) => new Promise((resolve, reject) => {
    tag.onload = () => resolve(null);
    tag.onerror = () => reject('it could not be loaded');
    (document.head ?? document.documentElement).append(tag);
    if (!loads) resolve(null);
  }),

  /** @param {{url?: string, content?: string}} tag */
  addStyle({ url, content }) {
    const tag = url ? Object.assign(document.createElement('link'), { rel: 'stylesheet', href: url }) : Object.assign(document.createElement('style'), { textContent: content });
    return this.add(tag, Boolean(url));
  },

  /** @param {{url?: string, content?: string, type?: string, id?: string}} tag */
  addScript({ url, content, ...rest }) {
    return this.add(Object.assign(document.createElement('script'), rest, url ? { src: url } : { text: content }), Boolean(url));
  },

  /** @param {string} type */
  event: type => new Promise(resolve => addEventListener(type, () => resolve(null), { capture: true })),

  html: () => [...document.childNodes].map(node => (node instanceof Element ? node.outerHTML : new XMLSerializer().serializeToString(node))).join(''),

  fonts: () => document.fonts.ready.then(() => document.documentElement.scrollHeight),

  /** Says whether there is more. @param {number} screens */
  scroll(screens) {
    scrollTo({ top: screens * innerHeight, behavior: 'instant' });
    return screens * innerHeight < document.documentElement.scrollHeight;
  },

  /** @param {string[]} selectors */
  scrape: selectors => JSON.stringify(selectors.map(selector => ({
    selector,
    results: [...document.querySelectorAll(selector)].map(element => {
      const { top, left, width, height } = element.getBoundingClientRect();
      const text = element instanceof HTMLElement ? element.innerText : element.textContent;
      return { text, html: element.innerHTML, attributes: [...element.attributes].map(({ name, value }) => ({ name, value })), top, left, width, height };
    }),
  }))),
})
