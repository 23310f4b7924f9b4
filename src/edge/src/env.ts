export interface Env {
  DB: D1Database;
  ADMIN_TOKEN?: string;
  /** NAME=TOKEN pairs, parted by commas or white space. */
  MACHINE_TOKENS?: string;
  ALERT_URL?: string;
  UPSTREAMS?: Record<string, string>;
  DAILY_TOKENS?: number | string;
  GRACE_SECONDS?: number | string;
  KEEP_DAYS?: number | string;
}

export const DAY = 86_400_000;
const DEFAULTS = { DAILY_TOKENS: 0, GRACE_SECONDS: 180, KEEP_DAYS: 14 };
type Setting = keyof typeof DEFAULTS;

export function dayOf(time: number): number {
  return Math.floor(time / DAY);
}

export function setting(env: Env, name: Setting): number {
  return isUsable(env, name) ? Number(env[name] ?? DEFAULTS[name]) : DEFAULTS[name];
}

/** A mistyped budget must not be silently off. */
export function faults(env: Env): string[] {
  const names = Object.keys(DEFAULTS) as Setting[];
  return names.filter((name) => !isUsable(env, name)).map((name) => `${name} must be a whole number, and is ignored`);
}

function isUsable(env: Env, name: Setting): boolean {
  return /^\d{1,15}$/.test(String(env[name] ?? 0));
}
