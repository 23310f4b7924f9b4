/** Every machine's sessions. */

import { unusableTokens } from "./access";
import { budget } from "./budget";
import { DAY, dayOf, type Env, faults, setting } from "./env";
import { answer } from "./http";

const MOST_ROWS = 1000;

interface Row {
  session: string;
  machine: string;
  host: string;
  live: number;
  pause: string;
  active: number;
  seen: number;
  expected: number | null;
  pending: string | null;
  summary: string;
}

const SESSIONS = `
  SELECT s.session, s.machine, s.live, s.pause, s.active, s.summary, m.host, m.seen, m.expected,
    (SELECT group_concat(action) FROM commands c WHERE c.machine = s.machine AND c.session = s.session) AS pending
  FROM sessions s INDEXED BY sessions_by_day JOIN machines m USING (machine)
  WHERE s.day >= ?1 AND (s.live OR s.active >= ?2)
  ORDER BY s.live DESC, s.active DESC LIMIT ${MOST_ROWS + 1}`;

export async function sessions(request: Request, env: Env): Promise<Response> {
  const now = Date.now();
  const since = new URL(request.url).searchParams.has("all") ? 0 : now - DAY;
  const [{ results }, usage] = await Promise.all([
    env.DB.prepare(SESSIONS).bind(dayOf(since), since).all<Row>(),
    budget(env, now),
  ]);
  const grace = setting(env, "GRACE_SECONDS") * 1000;
  return answer({
    sessions: results.slice(0, MOST_ROWS).map((row) => shown(row, now, grace)),
    truncated: results.length > MOST_ROWS,
    usage,
    faults: [...faults(env), ...unusableTokens(env)],
  });
}

function shown(row: Row, now: number, grace: number): object {
  const [owner, machine] = row.machine.split("/");
  return {
    ...JSON.parse(row.summary),
    session: row.session,
    host: row.host,
    machine,
    owner,
    live: Boolean(row.live),
    paused: Boolean(row.pause),
    pending: row.pending?.split(",") ?? [],
    last_event: new Date(row.active).toISOString(),
    quiet: (now - row.active) / 1000,
    unheard: (now - row.seen) / 1000,
    watched: row.expected !== null,
    silent: Boolean(row.live) && row.expected !== null && now > row.expected + grace,
  };
}
