import assert from "node:assert/strict";
import { test } from "node:test";
import { listener, MINUTE, started, summary } from "./edge.js";

async function switched(t, instances = 1) {
  const hook = await listener(t);
  const edge = await started(t, { bindings: { ALERT_URL: `${hook.url}/secret-path` }, instances });
  const began = Date.now();
  /** The messages of the rounds at these minutes. */
  async function rounds(...minutes) {
    for (const minute of minutes) await Promise.all(edge.instances.map((one) => one.round(began + minute * MINUTE)));
    return hook.requests.splice(0).map(({ body }) => JSON.parse(body));
  }
  return { edge, hook, rounds, began };
}

test("a silent machine alerts once, and once more when it returns, from two instances too", async (t) => {
  const { edge, rounds } = await switched(t, 2);
  await edge.sync({ sessions: [summary("a"), summary("b")] });
  assert.deepEqual(await rounds(1, 2, 3), []);
  const [silent, ...more] = await rounds(10, 11, 12, 13, 600);
  assert.match(silent.text, /^heeler: host-1 has been silent for 1[01] min, with 2 live sessions/);
  assert.deepEqual([silent.machines[0].event, more], ["silent", []]);

  await edge.sync({ next: null });
  const messages = await rounds(601, 602, 603);
  assert.deepEqual(
    messages.map(({ text }) => text),
    ["heeler: host-1 is back."],
  );

  await edge.sync({ live: 1 });
  assert.equal((await rounds(700, 701, 702)).length, 1);
});

test("a clean exit, an idle machine and a promise that is not yet due are no alarm", async (t) => {
  const { edge, rounds } = await switched(t);
  await edge.sync({ live: 1 });
  await edge.sync({ live: 1, next: null });
  await edge.sync({ number: 2, live: 0 });
  await edge.sync({ number: 3, live: 1, next: 3600 });
  assert.deepEqual(await rounds(30, 31, 32), []);
  assert.deepEqual(
    (await rounds(90, 91))[0].machines.map(({ host }) => host),
    ["host-3"],
  );
});

test("after the Worker's own outage a machine has a round in which to be heard", async (t) => {
  const { edge, rounds } = await switched(t);
  await edge.sync({ live: 1 });
  assert.deepEqual(await rounds(60), []);
  await edge.sync({ live: 1, next: 7200 }); // stands for a sync in the 60th minute
  assert.deepEqual(await rounds(61, 62), []);
});

test("an alert that could not be sent is tried again", async (t) => {
  const { edge, hook, rounds, began } = await switched(t);
  await edge.sync({ live: 1 });
  hook.reply = (response) => response.writeHead(500).end();
  await rounds(10);
  const { error } = await edge.round(began + 11 * MINUTE);
  assert.match(error, /ALERT_URL gave 500/);
  assert.doesNotMatch(error, /secret-path/);
  hook.requests.length = 0;
  hook.reply = (response) => response.end();
  assert.equal((await rounds(12, 13, 14)).length, 1);
});

test("a host's name rings nobody", async (t) => {
  const { edge, rounds } = await switched(t);
  await edge.sync({ live: 1, host: "<!channel>\n@here" });
  const [{ text }] = await rounds(10, 11);
  assert.doesNotMatch(text, /[<\n]|@here/);
  assert.match(text, /channel/);
});
