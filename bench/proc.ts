// What /proc says about the machine and its processes. A process that has gone reads as empty.
import { readdirSync, readFileSync } from 'node:fs';

// /proc counts CPU time in hundredths of a second on every architecture that Chromium runs on.
const tickMs = 10;

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ESRCH') return '';
    throw error;
  }
}

const field = (text: string, name: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0);

export interface Process {
  pid: number;
  parent: number;
  /** Tells this process from a later one with the same id. */
  started: string;
  cpuMs: number;
}

/** Describes a live process; a zombie counts as gone. */
export function inspect(pid: number): Process | undefined {
  const stat = read(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || fields[0] === 'Z') return undefined;
  const cpuMs = (Number(fields[11]) + Number(fields[12])) * tickMs;
  return { pid, parent: Number(fields[1]), started: fields[19] ?? '', cpuMs };
}

export const isAlive = ({ pid, started }: Process) => inspect(pid)?.started === started;

/** Lists a process and its descendants, parents first. */
export function tree(root: number): Process[] {
  const all = readdirSync('/proc').filter((name) => /^\d+$/.test(name)).flatMap((name) => inspect(Number(name)) ?? []);
  const found = all.filter(({ pid }) => pid === root);
  for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
  return found;
}

export function privateBytes(pid: number): number {
  const rollup = read(pid, 'smaps_rollup');
  return (field(rollup, 'Private_Clean') + field(rollup, 'Private_Dirty')) * 1024;
}

export const residentBytes = (pid: number) => field(read(pid, 'status'), 'VmRSS') * 1024;

/** The machine's shared memory, which includes every file on a tmpfs. */
export const sharedBytes = () => field(readFileSync('/proc/meminfo', 'utf8'), 'Shmem') * 1024;

/** CPU time that the whole machine has used, without time stolen by a hypervisor. */
export function machineCpuMs(): number {
  const [, user, nice, system, , , irq, softirq] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 8);
  return [user, nice, system, irq, softirq].reduce((sum, ticks) => sum + Number(ticks), 0) * tickMs;
}

/**
 * Says for each renderer under root whether it is sandboxed. A container puts a seccomp filter on
 * every process, so a renderer counts only if it has more filters than its browser process.
 */
export function renderersSandboxed(root: number): boolean[] {
  const processes = new Map(tree(root).map((p) => [p.pid, p]));
  const isHelper = (pid: number) => read(pid, 'cmdline').includes('--type=');
  const browserOf = (pid: number): number => (isHelper(pid) ? browserOf(processes.get(pid)?.parent ?? root) : pid);
  return [...processes.keys()]
    .filter((pid) => read(pid, 'cmdline').includes('--type=renderer'))
    .map((pid) => {
      const status = read(pid, 'status');
      const browser = read(browserOf(pid), 'status');
      return field(status, 'Seccomp') === 2 &&
        (field(browser, 'Seccomp') !== 2 || field(status, 'Seccomp_filters') > field(browser, 'Seccomp_filters'));
    });
}
