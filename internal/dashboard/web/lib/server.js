import { redraw } from './dom.js';

/** The server's root, which is beneath a prefix behind some proxies. */
export const root = new URL('../..', import.meta.url);

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.');
}

// Session storage is this tab's alone, and is sent nowhere.
const slot = `tabhutch ${root.pathname}`;

/** @param {(storage: Storage) => string | null | void} use */
function stored(use) {
  try {
    return use(sessionStorage) || '';
  } catch {
    return ''; // where storage is blocked, a reload signs out
  }
}

export const account = {
  credential: '',
  /** False until the server has taken the credential. */
  accepted: false,
  /** A key's project. The token has none, and sees all. */
  project: '',
  problem: '',
};

/** Gives the credential of a sign-in link, which it takes out of the address, or else this tab's earlier one. */
export function offeredCredential() {
  const token = new URLSearchParams(location.search).get('token');
  if (token !== null) history.replaceState(null, '', location.pathname + location.hash);
  return token ?? stored((storage) => storage.getItem(slot));
}

/** @param {string} credential */
export async function signIn(credential) {
  Object.assign(account, { credential, problem: '' });
  redraw();
  try {
    /** @type {API.Load} */
    const load = await call('GET', 'v1/load');
    Object.assign(account, { accepted: true, project: load.project ?? '' });
    stored((storage) => storage.setItem(slot, credential));
  } catch (error) {
    Object.assign(account, { credential: '', problem: account.problem || explain(error) });
  }
  redraw();
}

/** Loads the page afresh, so that nothing of the account is left in it. */
export function signOut(problem = '') {
  stored((storage) => {
    storage.removeItem(slot);
    storage.setItem(`${slot} problem`, problem);
  });
  location.reload();
}

account.problem = stored((storage) => storage.getItem(`${slot} problem`));
stored((storage) => storage.removeItem(`${slot} problem`));

function rejected() {
  if (account.accepted) return signOut('The server no longer takes that token or key.');
  stored((storage) => storage.removeItem(slot));
  account.problem = 'The server does not know that token or key.';
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body] a Blob goes as it is, and the rest as JSON
 * @param {AbortSignal} [signal]
 */
export async function request(method, path, body, signal) {
  // A header's value is bytes, and a token may be any text.
  const bearer = String.fromCharCode(...new TextEncoder().encode(account.credential));
  const answer = await fetch(new URL(path, root), {
    method, signal, credentials: 'same-origin', headers: { Authorization: `Bearer ${bearer}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, 'the server cannot be reached');
  });
  if (answer.ok) return answer;
  if (answer.status === 401) rejected();
  const refusal = await answer.json().catch(() => null);
  throw new Refusal(answer.status, refusal?.detail ?? `the server answered ${answer.status}`);
}

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(method, path, body) {
  const answer = await request(method, path, body);
  return answer.status === 204 ? undefined : answer.json();
}

/** Reads every page of a list. @param {'browsers' | 'checkpoints' | 'profiles'} what @returns {Promise<any[]>} */
export async function listAll(what) {
  const all = [];
  let cursor = '';
  do {
    const page = await call('GET', `v1/${what}?${new URLSearchParams({ limit: '1000', cursor })}`);
    all.push(...(page[what] ?? []));
    cursor = page.next;
  } while (cursor);
  return all;
}

/** @param {string} id */
export const sessionPath = (id) => `v1/browsers/${encodeURIComponent(id)}`;

/** Reads a file under a type of our choosing, since a page may have chosen its content. @param {string} path @param {string} type */
export async function objectURL(path, type) {
  return URL.createObjectURL(new Blob([await (await request('GET', path)).blob()], { type }));
}

/** A plain link would need the credential in its address. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = await objectURL(path, 'application/octet-stream');
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
