import assert from "node:assert/strict";
import { test } from "node:test";
import { ADMIN, ALPHA, report, started, summary } from "./edge.js";

const DAY = 86_400_000;
const names = (rows) => rows.map((row) => row.session).sort();

test("a repeated or overtaken report changes nothing", async (t) => {
  const edge = await started(t);
  const first = report({ sessions: [summary("a", { calls: 1 }), summary("b")] });
  const second = report({ sessions: [summary("a", { calls: 2 })], next: null });
  for (const body of [second, first, second, first]) await edge.must(ALPHA, "/v1/sync", body);
  const rows = (await edge.sessions()).map((row) => [row.session, row.calls, row.watched]);
  assert.deepEqual(rows.sort(), [
    ["a", 2, false],
    ["b", 1, false],
  ]);
  await edge.bill();
  await edge.must(ALPHA, "/v1/sync", second);
  assert.equal((await edge.bill()).written, 0);
});

test("a bad session is left out, unknown fields are dropped, and text stays text", async (t) => {
  const edge = await started(t);
  const odd = `'); DROP TABLE sessions; -- "é😀%_@x`;
  const sessions = [summary("bad", { calls: "many" }), summary(odd, { output: "secret" }), summary("007")];
  assert.match((await edge.sync({ sessions })).rejected[0], /^calls/);
  assert.deepEqual(names(await edge.sessions()), [odd, "007"]);
  assert.doesNotMatch(JSON.stringify(await edge.sql("SELECT * FROM sessions")), /secret/);
  assert.equal((await edge.command(odd, "pause")).session, odd);
});

test("commands wait, in order, until their machine has done them", async (t) => {
  const edge = await started(t);
  await edge.sync({ sessions: [summary("s")] });
  await edge.sync({ number: 2, sessions: [summary("other")] });
  for (const action of ["pause", "resume", "pause"]) await edge.command("s", action);
  assert.equal((await edge.command("s", "ack")).queued, false);

  const { commands } = await edge.sync();
  assert.deepEqual(
    commands.map(({ action }) => action),
    ["resume", "pause"],
  );
  assert.deepEqual((await edge.sync()).commands, commands);
  assert.deepEqual((await edge.sync({ number: 2 })).commands, []);
  assert.deepEqual((await edge.sync({ done: commands.map(({ id }) => id) })).commands, []);
});

test("a session is named by its id or a prefix, and its host where several have it", async (t) => {
  const edge = await started(t);
  await edge.sync({ sessions: ["nightly", "nightly-2", "abc-1", "abd"].map((id) => summary(id)) });
  await edge.sync({ number: 2, sessions: [summary("nightly")] });
  await edge.sync({ number: 3, host: "host-2", sessions: [summary("nightly")] });
  const pause = (session) => edge.ask(ADMIN, "/v1/commands", { session, action: "pause" });
  assert.equal((await pause("abc")).session, "abc-1");
  assert.equal((await pause("ab")).status, 409);
  assert.equal((await pause("%")).status, 404);
  assert.match((await pause("nightly")).error, /nightly@host-1/);
  assert.match((await pause("nightly@host-2")).error, /nightly@0{15}3/);
  assert.equal((await pause("nightly@host-1")).session, "nightly");
  await pause(`nightly@${"3".padStart(16, "0")}`);
  assert.equal((await edge.sync({ number: 3 })).commands.length, 1);
  assert.equal((await edge.sync({ number: 2 })).commands.length, 0);
});

test("the view holds the last day and all that is live, and old rows expire", async (t) => {
  const edge = await started(t);
  const aged = (id, days, live = false) => summary(id, { live, quiet: (days * DAY) / 1000 });
  await edge.sync({ sessions: [aged("new", 0.9), aged("old", 3), aged("waiting", 3, true), aged("woken", 9)] });
  await edge.sync({ sessions: [aged("woken", 0)] });
  await edge.command("old", "pause");
  await edge.sql(`INSERT INTO usage VALUES (${Math.floor(Date.now() / DAY)}, 'alpha', 1, 1, 1, 1, 4)`);
  assert.deepEqual(names(await edge.sessions()), ["new", "waiting", "woken"]);

  const onTheHour = (days) => Math.floor((Date.now() + days * DAY) / 3_600_000) * 3_600_000;
  await edge.round(onTheHour(5));
  assert.deepEqual(names(await edge.sessions("?all")), ["new", "old", "waiting", "woken"]);
  await edge.round(onTheHour(12.5));
  assert.deepEqual(names(await edge.sessions("?all")), ["new", "waiting", "woken"]);
  await edge.round(onTheHour(16));
  for (const table of ["machines", "sessions", "commands", "usage"]) {
    assert.deepEqual(await edge.sql(`SELECT * FROM ${table}`), [], table);
  }
});
