/** The dead man's switch. */

import { type Env, setting } from "./env";

const MACHINES_AT_ONCE = 500;
const LINES = 20;
// A round that died while sending is taken over by a later one.
const CLAIM_LASTS = 50_000;
const SEND_TIMEOUT = 20_000;

interface Change {
  machine: string;
  host: string;
  live: number;
  seen: number;
  reported: number | null;
}

const TO_CHECK = "SELECT machine FROM machines INDEXED BY machines_to_check WHERE (watched OR reported IS NOT NULL)";
// It takes two rounds: after an outage of the Worker or of D1 every machine is late, and needs a minute to say so.
const DOUBT = `
  UPDATE machines SET doubted = ?1 WHERE machine IN (
    ${TO_CHECK} AND doubted IS NULL AND live > 0 AND expected + ?2 < ?1)`;
const CLAIM = `
  UPDATE machines SET claimed = ?1 WHERE machine IN (
    ${TO_CHECK} AND claimed < ?1 - ${CLAIM_LASTS} AND iif(reported IS NULL, doubted < ?1, seen > reported)
    LIMIT ${MACHINES_AT_ONCE})
  RETURNING machine, host, live, seen, reported`;
const SENT = `
  UPDATE machines SET reported = iif(value ->> 'reported' IS NULL, value ->> 'seen', NULL)
  FROM json_each(?1) WHERE machine = value ->> 'machine'`;

/** All of a round's news is one message: a lost network silences many machines at once. */
export async function reportSilence(env: Env, now: number): Promise<void> {
  if (!env.ALERT_URL) return;
  const [, claimed] = await env.DB.batch<Change>([
    env.DB.prepare(DOUBT).bind(now, setting(env, "GRACE_SECONDS") * 1000),
    env.DB.prepare(CLAIM).bind(now),
  ]);
  const changes = claimed?.results ?? [];
  if (changes.length === 0) return;
  await send(env.ALERT_URL, message(changes, now));
  await env.DB.prepare(SENT).bind(JSON.stringify(changes)).run();
}

async function send(url: string, body: object): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "manual", // following one would turn the POST into an empty GET
    signal: AbortSignal.timeout(SEND_TIMEOUT),
  }).catch(() => null); // its error may quote the address, which is a secret
  await response?.body?.cancel();
  if (!response?.ok) throw new Error(`ALERT_URL gave ${response?.status ?? "no answer"}: the next round tries again`);
}

/** Slack reads `text`; any other receiver also gets the facts. */
function message(changes: Change[], now: number): object {
  const lines = changes.slice(0, LINES).map((change) => line(change, now));
  if (changes.length > LINES) lines.push(`heeler: and ${changes.length - LINES} more machines.`);
  const machines = changes.map(({ machine, host, live, seen, reported }) => ({
    event: reported === null ? "silent" : "returned",
    host,
    machine: machine.slice(-16),
    live_sessions: live,
    last_seen: new Date(seen).toISOString(),
  }));
  return { text: lines.join("\n"), mrkdwn: false, machines };
}

function line({ host, live, seen, reported }: Change, now: number): string {
  const minutes = (span: number) => `${Math.round(span / 60_000)} min`;
  if (reported !== null) return `heeler: ${plain(host)} is back.`;
  const sessions = live === 1 ? "1 live session" : `${live} live sessions`;
  return `heeler: ${plain(host)} has been silent for ${minutes(now - seen)}, with ${sessions}. Is the machine or its watchdog down?`;
}

/** A host's name must not become a link, a mention or a line of its own. */
function plain(name: string): string {
  return name.replace(/[\p{Cc}<>&]/gu, "?").replaceAll("@", "@\u200b");
}
