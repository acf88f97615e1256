import { h, redraw } from './dom.js';
import { clock } from './format.js';

/** @typedef {{name: string, of: (sample: API.Sample) => number, dashed?: boolean}} Series */
/** @typedef {{title: string, series: Series[], format: (value: number) => string, least: number, binary?: boolean}} Chart Its scale goes up to `least` or more. */

/** The time that every chart's legend reads, or else they read the latest. @type {number | undefined} */
let pointed;

/** @param {number | undefined} time */
function point(time) {
  pointed = time;
  redraw();
}

/** A round number whose half is round too. @param {number} most @param {boolean} [binary] */
function ceiling(most, binary) {
  if (binary) return 2 ** Math.ceil(Math.log2(most));
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/** @param {Chart} chart @param {API.Sample[]} samples at least one */
export function chart({ title, series, format, least, binary }, samples) {
  const ends = samples.map((sample) => Date.parse(sample.time));
  const to = ends.at(-1) ?? 0;
  const from = (ends[0] ?? 0) - (samples[0]?.seconds ?? 0) * 1000;
  const top = ceiling(Math.max(least, ...series.flatMap(({ of }) => samples.map(of))), binary);
  const x = (time = to) => (((time - from) / (to - from)) * 100).toFixed(2);
  const y = (/** @type {number} */ value) => (100 - (value / top) * 100).toFixed(2);
  const at = pointed === undefined ? ends.length - 1 : Math.max(0, ends.findLastIndex((end) => end <= (pointed ?? 0)));
  const read = /** @type {API.Sample} */ (samples[at]);

  const lines = series.map(({ of, dashed }, n) => {
    const line = `0,${y(of(samples[0] ?? read))} ${samples.map((sample, i) => `${x(ends[i])},${y(of(sample))}`).join(' ')}`;
    return h('g', { 'data-series': dashed ? 'limit' : n }, !dashed && h('polygon', { points: `0,100 ${line} 100,100` }), h('polyline', { points: line }));
  });
  const onpointermove = (/** @type {PointerEvent} */ event) => {
    const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    point(from + ((event.clientX - left) / width) * (to - from) + 5000);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) point(ends[at + step] ?? ends[at]);
  };
  const leave = () => point(undefined);
  return h('section.panel.chart', { key: title },
    h('h3', {}, title),
    h('ul.legend', {}, series.map(({ name, of, dashed }, n) => h('li', { 'data-series': dashed ? 'limit' : n }, h('b', {}, format(of(read))), name))),
    h('div.scale', { 'aria-hidden': 'true' }, [top, top / 2, 0].map((value) => h('span', {}, format(value)))),
    h('div.plot', { tabindex: 0, role: 'img', 'aria-label': `${title}. The arrow keys move through time.`, onpointermove, onkeydown, onpointerleave: leave, onblur: leave },
      h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' },
        h('path.grid', { d: 'M0 0H100M0 50H100M0 100H100' }), lines, pointed !== undefined && h('path.cursor', { d: `M${x(ends[at])} 0V100` }))),
    h('div.times', {}, h('span', {}, clock(from)), h('span', {}, pointed === undefined ? 'now' : clock(read.time))));
}
