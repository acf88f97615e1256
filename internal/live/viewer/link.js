// The files of this folder are joined into one script. This one keeps the connection, and draws its frames.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id @param {new () => T} [kind] @returns {T}
 */
function part(id, kind) {
  const found = document.getElementById(id);
  if (!found || (kind && !(found instanceof kind))) throw new Error(`the page has no ${id}`);
  return /** @type {T} */ (found);
}

const canvas = part('screen', HTMLCanvasElement);
/** @type {WebSocket | undefined} */
let socket;
let failures = 0;

/** @param {{type: string} & Record<string, unknown>} message */
function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

let drawn = Promise.resolve();

/** Frames are decoded side by side, and drawn in order. @param {ArrayBuffer} jpeg */
function draw(jpeg) {
  const decoding = createImageBitmap(new Blob([jpeg], { type: 'image/jpeg' }));
  drawn = drawn.then(() => decoding).then(picture => {
    if (canvas.width !== picture.width || canvas.height !== picture.height) Object.assign(canvas, { width: picture.width, height: picture.height });
    canvas.getContext('2d', { alpha: false })?.drawImage(picture, 0, 0);
    picture.close();
    if (canvas.hidden) {
      canvas.hidden = false;
      showScene();
    }
  }).catch(console.warn).then(() => send({ type: 'seen' }));
}

function connect() {
  socket = new WebSocket(new URL('socket', location.href.replace(/^http/, 'ws')));
  socket.binaryType = 'arraybuffer';
  socket.onmessage = (/** @type {MessageEvent<ArrayBuffer>} */ { data }) => {
    failures = 0;
    if (new Uint8Array(data)[0] === 0xff) draw(data);
    else showScene(JSON.parse(new TextDecoder().decode(data)));
  };
  socket.onclose = ({ reason }) => void lost(reason);
}

/** Connecting in control wakes the session, so after being sent away that is left to the person. @param {string} reason */
async function lost(reason) {
  const answer = await fetch(location.pathname, { method: 'HEAD' }).catch(() => undefined);
  if (answer?.status === 404) return showLoss('This session is no longer here', reason ? `Cause: ${reason}.` : 'It has ended, or its address was replaced.', false);
  if (reason && answer?.ok) return showLoss('Disconnected', `Cause: ${reason}.`, true);
  showLoss('Connection lost', 'Trying again…', false);
  setTimeout(connect, Math.min(500 * 2 ** failures++, 10000));
}

connect();
