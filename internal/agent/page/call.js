// The one way in.

/** @type {AbortController | undefined} */
let watching;

/** Tells the server of the next change, once. */
function watch() {
  watching?.abort();
  const ended = (watching = new AbortController());
  const changed = () => {
    ended.abort();
    /** @type {{tabhutchChanged?: (payload: string) => void}} */ (globalThis).tabhutchChanged?.('');
  };
  const observer = new MutationObserver(changed);
  ended.signal.addEventListener('abort', () => observer.disconnect());
  for (const root of allRoots()) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    for (const type of ['input', 'change', 'transitionend', 'animationend', 'load', 'toggle']) root.addEventListener(type, changed, { capture: true, signal: ended.signal });
  }
}

const page = () => ({ url: location.href, title: document.title });

/** @type {Record<string, (request: any, element: any) => unknown>} */
const methods = {
  findTarget, readElement, aim, through, verdict, reveal, stillness, focusOn, focusState, startFill, chooseOption, fileInput, snapshot,
  describe: ({ ref }) => describe(elementOf(ref)),
  page,
  markdown: ({ ref, letters }) => {
    const left = { letters, whole: true };
    return { html: readable(ref ? elementOf(ref) : (document.body ?? document.documentElement), left), whole: left.whole };
  },
  copy: ({ ref }) => `<!doctype html>${copied(document.documentElement, referents.get(ref)?.deref())}`,
  storage: () => ({ origin, localStorage: Object.entries(origin === 'null' ? {} : localStorage).map(([name, value]) => ({ name, value })) }),
  store: (/** @type {{origin: string, localStorage: {name: string, value: string}[]}} */ saved) => {
    if (saved.origin !== origin) throw new Failure('stale_element', 'the frame has left the origin');
    for (const { name, value } of saved.localStorage) localStorage.setItem(name, value);
  },
};

/**
 * The answer is JSON text, which crosses the protocol far faster than an object.
 * @param {string} text @param {Element} [element]
 */
async function call(text, element) {
  const { method, request, next, watched } = JSON.parse(text);
  if (method === 'element') return elementOf(request.ref);
  nextRef = next;
  once.roots = once.labels = undefined;
  try {
    if (watched) watch();
    const value = await methods[method]?.(request, element);
    // It saves asking at the end of a step, unless the address is so long that sending it each time would cost more.
    return JSON.stringify({ value, next: nextRef, page: self === top && location.href.length < 4096 ? page() : undefined });
  } catch (error) {
    return JSON.stringify({ error: error instanceof Failure ? { kind: error.kind, message: error.message } : { kind: 'backend', message: String(error) }, next: nextRef });
  } finally {
    once.roots = once.labels = undefined;
  }
}
