import { ask, confirm, field } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { ago, button, empty, iconButton, loaded, paged, table } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { call, download, objectURL, sessionPath } from '../lib/server.js';
import { attempt } from '../lib/toasts.js';

const place = { page: 0 };

/** @param {API.Browser} session @param {string} path */
const filePath = (session, path) => `${sessionPath(session.id)}/files/${path.split('/').map(encodeURIComponent).join('/')}`;

/** @param {API.File} file */
const isRecording = ({ path }) => path.startsWith('recordings/') && path.endsWith('.webm');

/** @param {API.Browser} session */
const waking = (session) => (session.state === 'asleep' ? ' This wakes the session.' : '');

/** Newest first. @param {API.Browser} session */
function listing({ id, state }) {
  return remote(`files ${id}`, async () => {
    // Asking would launch the browser of a connection that has not needed one yet.
    /** @type {API.File[]} */
    const files = state === 'starting' ? [] : (await call('GET', `${sessionPath(id)}/files`)).files ?? [];
    return files.sort((a, b) => Date.parse(b.modified) - Date.parse(a.modified));
  }, { every: state === 'awake' ? 3000 : 15_000, version: state });
}

/** @param {API.Browser} session @param {API.File} file */
async function play(session, { path }) {
  const src = await objectURL(filePath(session, path), 'video/webm');
  ask({ title: path, wide: true, body: () => h('video', { src, controls: true, autoplay: true }), closed: () => URL.revokeObjectURL(src) });
}

/** @param {API.Browser} session @param {API.File[]} files */
function fileTable(session, files) {
  const [shown, pager] = paged(files, place, 100);
  return [table(['File', '>Size', '>?Changed', '>'], shown.map((file) => {
    const { path } = file;
    const remove = async () => void (await call('DELETE', filePath(session, path)));
    return {
      key: path,
      cells: [h('code.breaks', {}, path), bytes(file.bytes), ago(file.modified), h('div.row', {},
        isRecording(file) && iconButton(`Play ${path}`, 'play', () => attempt(() => play(session, file))),
        iconButton(`Download ${path}`, 'download', () => attempt(() => download(filePath(session, path), path.slice(path.lastIndexOf('/') + 1)))),
        iconButton(`Delete ${path}`, 'trash', () => confirm('Delete this file?', `${path} cannot be brought back.${waking(session)}`, 'Delete', remove)))],
    };
  })), pager];
}

/** @param {API.Browser} session */
const askToUpload = (session) => ask({
  title: 'Upload files',
  body: () => field('Files', 'files', { type: 'file', multiple: true, required: true }, `They go in the session’s folder, and replace any of the same name.${waking(session)}`),
  submit: 'Upload',
  async run(_, form) {
    for (const file of /** @type {File[]} */ (form.getAll('files'))) await call('PUT', filePath(session, file.name), file);
  },
});

/** @param {API.Browser} session */
export const filesView = (session) => loaded(listing(session), (files) => {
  const upload = button('Upload files', 'upload', () => askToUpload(session));
  return files.length > 0 ? [fileTable(session, files), h('div.row', {}, upload)] : empty('file', 'No files', 'Downloads, uploads and whatever its commands write appear here.', upload);
});

/** @param {API.Browser} session */
export const recordingsView = (session) => loaded(listing(session), (files) => {
  const recordings = files.filter(isRecording);
  if (recordings.length > 0) return fileTable(session, recordings);
  return empty('play', 'No recordings', session.record ? 'It is being recorded. The video appears here once it is written.' : ['Make a session with “Record a video”, or use the action ', h('code', {}, 'start_video'), '.']);
});
