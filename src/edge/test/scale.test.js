import assert from "node:assert/strict";
import { test } from "node:test";
import { ALPHA, listener, MINUTE, report, started, summary } from "./edge.js";

const upTo = (count) => Array.from({ length: count }, (_, number) => number);

test("200 machines on two instances lose no update, and their silence is one message", async (t) => {
  const hook = await listener(t);
  const edge = await started(t, { bindings: { ALERT_URL: hook.url }, instances: 2 });
  const waiting = upTo(200);
  async function reportNext() {
    for (let number = waiting.pop(); number !== undefined; number = waiting.pop()) {
      const reports = [1, 2, 3].map((calls) =>
        report({ number, sessions: upTo(3).map((place) => summary(`s${number}-${place}`, { calls })) }),
      );
      if (number % 2) reports.reverse();
      await Promise.all(reports.map((body, place) => edge.instances[place % 2].must(ALPHA, "/v1/sync", body)));
    }
  }
  await Promise.all(upTo(10).map(reportNext));
  for (const instance of edge.instances) {
    const rows = await instance.sessions();
    assert.deepEqual([rows.length, rows.filter((row) => row.calls === 3).length], [600, 600]);
  }

  for (const minute of [10, 11, 12]) assert.equal((await edge.round(Date.now() + minute * MINUTE)).status, 200);
  assert.equal(hook.requests.length, 1);
  const { text, machines } = JSON.parse(hook.requests[0].body);
  assert.equal(machines.length, 200);
  assert.match(text, /and 180 more machines\.$/);
  assert.ok((await edge.bill()).mostQueries <= 10);
});

test("runners that have left cost a round nothing", async (t) => {
  const hook = await listener(t);
  const edge = await started(t, { bindings: { ALERT_URL: hook.url } });
  for (const number of upTo(50)) {
    await edge.sync({ number, live: 1 });
    await edge.sync({ number, next: null });
  }
  await edge.bill();
  assert.equal((await edge.round(MINUTE)).status, 200);
  assert.ok((await edge.bill()).read < 10);
});

test("the largest report stays inside D1's limits", async (t) => {
  const edge = await started(t);
  // Quotes are escaped twice on their way into the statement.
  const incident = { id: "0".repeat(12), status: "LOOP", rule: "cycle", timestamp: null, reason: '"'.repeat(800) };
  const sessions = upTo(50).map((place) => summary(`s${place}`, { incidents: Array(5).fill(incident) }));
  assert.deepEqual((await edge.sync({ sessions })).rejected, []);
  const bill = await edge.bill();
  assert.ok(bill.mostQueries <= 10 && bill.largestValue > 500_000 && bill.largestValue < 2_000_000);
  assert.equal((await edge.sessions()).length, 50);
});

test("ten machines that work all day fit the free plan, by the sum in docs/fleet.md", async (t) => {
  const hook = await listener(t);
  const edge = await started(t, { bindings: { ALERT_URL: hook.url } });
  async function cost(work) {
    await edge.bill();
    await work();
    return edge.bill();
  }
  // Two weeks of 30 sessions a day on each machine.
  for (const number of upTo(10)) {
    for (const day of upTo(14)) {
      const fields = (place) => ({ live: false, quiet: (day + place / 30) * 86_400 });
      await edge.sync({
        number,
        sessions: upTo(30).map((place) => summary(`${number}-${day}-${place}`, fields(place))),
      });
    }
  }
  const busy = upTo(4).map((place) => summary(`busy-${place}`));
  const opened = await cost(() => edge.sync({ sessions: busy }));
  const alive = await cost(() => edge.sync({ live: 4 }));
  const updated = await cost(() => edge.sync({ sessions: busy }));
  const round = await cost(() => edge.round(Math.floor(Date.now() / 3_600_000) * 3_600_000));
  const view = await cost(() => edge.sessions());
  const expired = await cost(() => edge.round((Math.floor(Date.now() / 86_400_000) + 3) * 86_400_000));
  const [{ left }] = await edge.sql("SELECT count(*) AS left FROM sessions");
  const gone = 4204 - left;
  t.diagnostic(JSON.stringify({ opened, alive, updated, round, view, expired, gone }));
  assert.ok(gone >= 300 && expired.written <= 2 * gone + 10 && expired.read <= 10 * gone);
  assert.deepEqual([alive.written, updated.written, opened.written, round.written], [1, 1 + 4, 1 + 4 * 2, 0]);
  assert.ok(updated.read <= 30 && round.read <= 60 && view.read <= 1500);
});
