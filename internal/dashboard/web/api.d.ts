// What the dashboard reads of the types in api/.
declare namespace API {
  type State = 'starting' | 'awake' | 'paused' | 'asleep' | 'ended';
  interface Usage { cpu_ms: number; gib_hours: number; bytes_kept: number; bytes_out: number; bytes_in: number; cost?: number }
  interface Browser {
    id: string; project: string; name?: string; labels?: Record<string, string>; kind: string; isolation: string; size?: string; fidelity?: string;
    state: State; end_reason?: string; clients: number; usage: Usage; memory_bytes?: number; record?: boolean; sandbox: string;
    profile?: string; profile_read_only?: boolean; checkpoint?: string; branch_of?: string;
    network?: { mode: string; allow_hosts?: string[]; block_hosts?: string[]; proxy?: string };
    cdp_url?: string; ws_url?: string; live_url?: string; view_url?: string;
    created_at: string; saved_at?: string; expires_at?: string; save_error?: string; notes?: string[];
  }
  interface Event { id: string; state: State }
  interface File { path: string; bytes: number; modified: string }
  interface Console { entries: { time: string; level: string; text: string; url?: string }[] | null; fresh: boolean }
  interface Refusals { refusals: { time: string; rule: string; reason: string }[] | null }
  interface Results { ok: boolean; results: { error?: { message: string } }[] }
  interface Checkpoint { id: string; project: string; session: string; fidelity: string; bytes: number; notes?: string[]; created_at: string }
  interface Profile {
    name: string; project: string; bytes: number; in_use: boolean; save_error?: string;
    versions: { version: number; saved_at: string; notes?: string[] }[] | null;
  }
  interface Key { id: string; project: string; name?: string; key?: string; created_at: string }
  interface Limits { sessions_awake?: number; bytes_kept?: number; cpu_ms?: number; gib_hours?: number; bytes_out?: number; proxies?: boolean }
  interface Project { name: string; limits: Limits; sessions_awake: number; usage: Usage }
  interface UsageReport { month: string; projects: Project[] }
  interface Sample { time: string; seconds: number; running: number; contexts: number; queued: number; slots: number; cpu: number; memory: number; usage: Usage }
  interface Load { project?: string; samples: Sample[] }
  interface Findings { ok: boolean; version: string; findings: { check: string; status: 'ok' | 'warn' | 'fail'; detail: string; remedy?: string }[] }
}
