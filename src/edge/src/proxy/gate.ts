/** Whether a model call may go on. */

import type { Caller } from "../access";
import { budget } from "../budget";
import { type Env, setting } from "../env";
import { words } from "./refusal";

const SESSION_HEADERS = ["x-loop-session", "x-claude-code-session-id", "session-id", "session_id"];
const PATIENCE = 3000;

// Only what the caller's own token has reported counts, or one machine could pause another's session by its id.
const PAUSE = `
  SELECT session, pause, (
    SELECT action FROM commands c WHERE c.machine = s.machine AND c.session = s.session AND action != 'ack'
    ORDER BY rowid DESC LIMIT 1) AS pending
  FROM sessions s WHERE (session = ?1 OR conversation = ?1) AND substr(machine, 1, length(?2)) = ?2
  ORDER BY active DESC LIMIT 1`;

/** What to refuse the call with, or null. A database that fails or hangs refuses nothing. */
export async function objection(request: Request, env: Env, caller: Caller): Promise<string | null> {
  const session = SESSION_HEADERS.map((name) => request.headers.get(name)).find(Boolean);
  let timer: number | null = null;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("D1 did not answer in time")), PATIENCE);
  });
  try {
    const asked = Promise.all([session ? pause(env, caller, session.slice(0, 200)) : null, overspent(env)]);
    const [paused, over] = await Promise.race([asked, late]);
    return paused ?? over;
  } catch (error) {
    console.error("a call goes through unchecked:", error);
    return null;
  } finally {
    clearTimeout(timer);
  }
}

/** A person's command holds here at once, before its machine has heard of it. */
async function pause(env: Env, caller: Caller, session: string): Promise<string | null> {
  const row = await env.DB.prepare(PAUSE)
    .bind(session, `${caller.name}/`)
    .first<{ session: string; pause: string; pending: string | null }>();
  const reason = row?.pending === "pause" ? "paused by a person" : row?.pending === "resume" ? "" : row?.pause;
  return row && reason ? words(row.session, reason) : null;
}

async function overspent(env: Env): Promise<string | null> {
  if (setting(env, "DAILY_TOKENS") === 0) return null;
  const today = await budget(env, Date.now());
  if (today.counted < today.budget) return null;
  const [spent, allowed] = [today.counted, today.budget].map((tokens) => tokens.toLocaleString("en-US"));
  // What lifts this is `heeler resume --fleet`.
  return words("--fleet", `the fleet has spent ${spent} tokens today, and its daily budget is ${allowed}`);
}
