/** A person's pause, resume or ack waits here for its machine's next sync. */

import * as v from "valibot";
import { type Caller, requireAdmin } from "./access";
import { type Env, setting } from "./env";
import { answer, bodyOf, Refused } from "./http";
import { text } from "./summary";

const Command = v.object({
  /** An id or a unique prefix, with @HOST or @MACHINE_ID where several machines have it. */
  session: v.pipe(text(800), v.nonEmpty()),
  action: v.picklist(["pause", "resume", "ack"]),
  note: v.optional(text(8000), ""),
});

interface Target {
  session: string;
  machine: string;
  host: string;
  expected: number | null;
  incident: string | null;
}

const MATCHES = `
  SELECT s.session, s.machine, m.host, m.expected, s.summary ->> 'open_incident' AS incident
  FROM sessions s JOIN machines m USING (machine)
  WHERE s.session >= ?1 AND s.session < ?1 || char(1114111) AND ?2 IN ('', m.host, substr(s.machine, -16))
  ORDER BY s.session, s.active DESC LIMIT 4`;
// Replacing moves it to the end of the queue, and keeps the queue at three a session.
const QUEUE = `
  INSERT OR REPLACE INTO commands (machine, session, action, id, note, incident, created)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)`;

export async function command(request: Request, env: Env, caller: Caller): Promise<Response> {
  requireAdmin(caller);
  const { session: address, action, note } = await bodyOf(request, Command);
  const { session, machine, host, expected, incident } = await resolve(env, address);
  const now = Date.now();
  const queued = action !== "ack" || incident !== null;
  if (queued)
    await env.DB.prepare(QUEUE).bind(machine, session, action, crypto.randomUUID(), note, incident, now).run();
  const syncing = expected !== null && now <= expected + setting(env, "GRACE_SECONDS") * 1000;
  return answer({ session, host, queued, syncing });
}

async function resolve(env: Env, address: string): Promise<Target> {
  let found = await matches(env, address, "");
  const at = address.lastIndexOf("@");
  if (found.length === 0 && at > 0) found = await matches(env, address.slice(0, at), address.slice(at + 1));
  const [first, second] = found;
  if (!first) throw new Refused(404, `no machine has a session '${address}': \`heeler status --fleet\` lists them`);
  if (!second) return first;
  const sharesHost = (target: Target) =>
    found.some((other) => other.machine !== target.machine && other.host === target.host);
  const names = found.map(
    (target) => `${target.session}@${sharesHost(target) ? target.machine.slice(-16) : target.host}`,
  );
  throw new Refused(409, `'${address}' names several sessions: give one such as ${names.join(", ")}`);
}

async function matches(env: Env, prefix: string, place: string): Promise<Target[]> {
  const { results } = await env.DB.prepare(MATCHES).bind(prefix, place).all<Target>();
  const exact = results.filter((target) => target.session === prefix);
  return exact.length > 0 ? exact : results;
}
