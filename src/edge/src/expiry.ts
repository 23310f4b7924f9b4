import { DAY, dayOf, type Env, setting } from "./env";

export async function expire(env: Env, now: number): Promise<void> {
  const oldest = now - Math.max(1, setting(env, "KEEP_DAYS")) * DAY;
  await env.DB.batch([
    env.DB.prepare("DELETE FROM sessions WHERE day < ?1").bind(dayOf(oldest)),
    env.DB.prepare("DELETE FROM usage WHERE day < ?1").bind(dayOf(oldest)),
    env.DB.prepare("DELETE FROM commands WHERE created < ?1").bind(oldest),
    env.DB.prepare("DELETE FROM machines WHERE seen < ?1").bind(dayOf(oldest) * DAY),
  ]);
}
