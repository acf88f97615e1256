import { redraw } from '../lib/dom.js';
import { remote } from '../lib/remote.js';
import { request, sessionPath } from '../lib/server.js';

/** The ids of the cards that are on the screen. Only those ask the server for anything. */
const visible = new Set();
const sightings = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (isIntersecting) visible.add(target.id);
    else visible.delete(target.id);
  }
  redraw();
});

/** @type {Set<Element>} */
const cards = new Set();

/** @param {Element} card */
export function observe(card) {
  for (const old of cards) {
    if (old.isConnected) continue;
    sightings.unobserve(old);
    cards.delete(old);
    visible.delete(old.id);
  }
  cards.add(card);
  sightings.observe(card);
}

/** @param {string} id @returns {Promise<string>} empty if there is none */
async function fetchPicture(id) {
  const answer = await request('GET', `${sessionPath(id)}/thumbnail`);
  if (answer.status === 204) return '';
  const reader = new FileReader();
  reader.readAsDataURL(await answer.blob());
  return new Promise((read) => (reader.onloadend = () => read(String(reader.result ?? ''))));
}

/** @param {string} id */
export const isVisible = (id) => visible.has(id);

/** A picture may take a second, so only two are asked for at once. That leaves connections free for what the person does. @type {Promise<unknown>[]} */
const lanes = [Promise.resolve(), Promise.resolve()];

/** @param {API.Browser} session */
export function thumbnail({ id, state }) {
  const load = () => {
    const done = Promise.resolve(lanes.shift()).then(() => fetchPicture(id));
    lanes.push(done.catch(() => {})); // its card keeps the picture that it had
    return done;
  };
  return remote(`thumbnail ${id}`, load, { every: state === 'awake' ? 3000 : Infinity, version: state, paused: !isVisible(id) }).data;
}
