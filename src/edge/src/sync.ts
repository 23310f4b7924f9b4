/** A machine's report, and the commands that wait for it. One transaction, whatever the number of sessions. */

import * as v from "valibot";
import type { Caller } from "./access";
import { dayOf, type Env } from "./env";
import { answer, bodyOf, describe } from "./http";
import { count, list, name, Summary, size, text } from "./summary";

const COMMANDS_AT_ONCE = 50;

const Report = v.object({
  machine: v.pipe(v.string(), v.regex(/^[0-9a-zA-Z]{16}$/)),
  host: name,
  /** Grows with each report, so that one which is repeated or overtaken changes nothing. */
  sequence: count,
  live: count,
  /** Seconds to the next report, or null when none is promised. */
  next: v.nullable(v.pipe(size, v.maxValue(86_400))),
  sessions: list(v.unknown(), 50),
  done: list(text(40), 2 * COMMANDS_AT_ONCE),
});

const KNOWN = "SELECT sequence FROM machines WHERE machine = ?1";
const MACHINE = `
  INSERT INTO machines (machine, host, sequence, seen, live, expected) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
  ON CONFLICT DO UPDATE SET host = ?2, sequence = ?3, seen = ?4, live = ?5, expected = ?6, doubted = NULL
  WHERE ?3 > sequence`;
// This, DAYS and CONVERSATIONS are statements of their own, so that their indexes are not written at each sync.
const WATCHED = "UPDATE machines SET watched = NOT watched WHERE machine = ?1 AND watched = (expected IS NULL)";
const SESSIONS = `
  INSERT INTO sessions (session, machine, sequence, live, pause, active, day, summary)
  SELECT value ->> 'session', ?1, ?2, value ->> 'live', value ->> 'pause', value ->> 'active', value ->> 'day',
    value ->> 'summary'
  FROM json_each(?3) WHERE true
  ON CONFLICT DO UPDATE SET sequence = ?2, live = excluded.live, pause = excluded.pause, active = excluded.active,
    summary = excluded.summary
  WHERE ?2 > sequence`;
const DAYS = `
  UPDATE sessions SET day = value ->> 'day' FROM json_each(?2)
  WHERE session = value ->> 'session' AND machine = ?1 AND +day < value ->> 'day'`;
const CONVERSATIONS = `
  UPDATE sessions SET conversation = value ->> 'conversation' FROM json_each(?3)
  WHERE session = value ->> 'session' AND machine = ?1 AND sequence = ?2
    AND +conversation IS NOT value ->> 'conversation'`;
const DONE = "DELETE FROM commands WHERE machine = ?1 AND id IN (SELECT value FROM json_each(?2))";
const WAITING = `
  SELECT id, session, action, note, incident FROM commands WHERE machine = ?1 ORDER BY rowid LIMIT ${COMMANDS_AT_ONCE}`;

export async function sync(request: Request, env: Env, caller: Caller): Promise<Response> {
  const report = await bodyOf(request, Report);
  const now = Date.now();
  const machine = `${caller.name}/${report.machine}`;
  const expected = report.next === null ? null : now + Math.round(report.next * 1000);
  // One session that cannot be stored must not silence its machine.
  const parsed = report.sessions.map((session) => v.safeParse(Summary, session, { abortEarly: true }));
  const rows = JSON.stringify(parsed.flatMap((result) => (result.success ? [rowOf(result.output, now)] : [])));
  const results = await env.DB.batch<{ sequence?: number }>([
    env.DB.prepare(KNOWN).bind(machine),
    env.DB.prepare(MACHINE).bind(machine, report.host, report.sequence, now, report.live, expected),
    env.DB.prepare(WATCHED).bind(machine),
    env.DB.prepare(SESSIONS).bind(machine, report.sequence, rows),
    env.DB.prepare(DAYS).bind(machine, rows),
    env.DB.prepare(CONVERSATIONS).bind(machine, report.sequence, rows),
    env.DB.prepare(DONE).bind(machine, JSON.stringify(report.done)),
    env.DB.prepare(WAITING).bind(machine),
  ]);
  return answer({
    previous: results[0]?.results[0]?.sequence ?? null,
    rejected: parsed.flatMap((result) => (result.success ? [] : [describe(result.issues[0])])),
    commands: results.at(-1)?.results,
  });
}

function rowOf({ session, conversation, live, pause, quiet, ...rest }: Summary, now: number) {
  const active = now - Math.round(quiet * 1000);
  return { session, conversation, live, pause, active, day: dayOf(live ? now : active), summary: JSON.stringify(rest) };
}
