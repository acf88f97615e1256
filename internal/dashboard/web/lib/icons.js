import { h } from './dom.js';

const paths = {
  sessions: 'M2 3h12v10H2zM2 6h12',
  branch: 'M4.5 5v6M11.5 6.5c0 3-7 1.5-7 4.5M6 3.5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0M6 12.5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0M13 5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0',
  checkpoint: 'M4 14V2.5h8.5l-2 3 2 3H4',
  profile: 'M10.5 5.25a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0M3 13.5c.5-4.5 9.5-4.5 10 0',
  key: 'M8 10.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0M7.2 8.3 13 2.5M11 4.5l2 2',
  load: 'M2 2.5v11h12M5 10l2.5-3.5 2.5 2L13.5 4',
  doctor: 'M1.5 8h3L6 3.5l3.5 9L11 8h3.5',
  code: 'm5 4.5-3.5 3.5L5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13',
  plus: 'M8 3v10M3 8h10',
  more: 'M3 8h.5M7.75 8h.5M12.5 8h.5',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  check: 'm3 8.5 3.5 3.5L13 4.5',
  sleep: 'M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7',
  play: 'M4.5 3v10l8-5z',
  pointer: 'm3 2.5 10 4.5-4.3 1.7L7 13z',
  eye: 'M1.5 8c3-6 10-6 13 0-3 6-10 6-13 0M9.5 8a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0',
  rotate: 'M13.5 8a5.5 5.5 0 1 1-1.8-4.1L13.5 5.5M13.5 2.5v3h-3',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9',
  download: 'M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10',
  upload: 'M8 11V3M4.5 6 8 2.5 11.5 6M3 13.5h10',
  file: 'M3.5 2h6l3 3v9h-9zM9.5 2v3h3',
  shield: 'M8 2 3 4v4c0 3 2 5 5 6 3-1 5-3 5-6V4z',
  alert: 'M8 2.5 14 13.5H2zM8 7v2.5M8 11.5v.1',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3 14 14',
  leave: 'M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3',
  close: 'm4 4 8 8M12 4l-8 8',
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export const icon = (name) => h('svg.icon', { class: name === 'more' && 'dots', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, h('path', { d: paths[name] }));
