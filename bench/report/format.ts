// Figures and Markdown. A figure that could not be measured is NaN, and prints as a dash.

/** Interpolates between the two nearest samples. */
export function quantile(samples: number[], q: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const rank = (sorted.length - 1) * q;
  const below = sorted[Math.floor(rank)] ?? NaN;
  const above = sorted[Math.ceil(rank)] ?? NaN;
  return below + (above - below) * (rank % 1);
}

export const median = (samples: number[] = []) => quantile(samples, 0.5);

export const fixed = (value: number, digits: number, unit = '') => (Number.isFinite(value) ? value.toFixed(digits) + unit : '-');
export const ratio = (value: number) => fixed(value, 2, 'x');
export const megabytes = (bytes = NaN) => fixed(bytes / 1e6, 1);

/** A table under a heading, padded so that it also reads well in a terminal. Without rows it is empty. */
export function section(title: string, note: string, head: string[], rows: (string | number)[][]): string {
  if (rows.length === 0) return '';
  const cells = [head, ...rows].map((row) => row.map((cell) => String(cell).replaceAll('|', '\\|')));
  const widths = head.map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  const table = cells.toSpliced(1, 0, widths.map((width) => '-'.repeat(width))).map(line).join('\n');
  return [`## ${title}`, note, table].filter(Boolean).join('\n\n');
}
