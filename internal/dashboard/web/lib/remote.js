// A view asks for what it shows as it is drawn. That is fetched, kept fresh while it is asked for, and forgotten once it is not.
import { redraw } from './dom.js';

/** @template T @typedef {{data?: T, error?: unknown}} Remote */

/** @type {Map<string, Remote<any> & {asked: boolean, loading: boolean, at: number, version?: string}>} */
const entries = new Map();
let generation = 0;

const retryAfter = 3000;

/**
 * @template T
 * @param {string} key
 * @param {() => Promise<T>} load
 * @param {{every?: number, version?: string, paused?: boolean}} options It is loaded again `every` so many ms, and when `version` changes.
 * @returns {Remote<T>}
 */
export function remote(key, load, { every = Infinity, version = '', paused = false } = {}) {
  const entry = entries.get(key) ?? { asked: true, loading: false, at: 0 };
  entries.set(key, entry);
  entry.asked = true;
  const wanted = `${generation} ${version}`;
  if (!paused && !entry.loading && (entry.version !== wanted || performance.now() - entry.at >= (entry.error ? retryAfter : every))) {
    Object.assign(entry, { loading: true, version: wanted });
    load().then((data) => ({ data, error: undefined }), (error) => ({ error })).then((outcome) => {
      Object.assign(entry, outcome, { loading: false, at: performance.now() });
      redraw();
    });
  }
  return entry;
}

/** Has everything that is shown loaded again. */
export function reloadAll() {
  generation++;
  redraw();
}

/** Follows each drawing. */
export function forgetUnasked() {
  for (const [key, entry] of entries) {
    if (!entry.asked) entries.delete(key);
    entry.asked = false;
  }
}
