// Runs in workerd, around the Worker. It enforces the limits that local D1 does not, adds up what D1 would bill,
// and lets a test run a scheduled round at a time of its choice or break the database.

import worker from "./index.js";

const QUERIES_AN_INVOCATION = 50;
const BYTES_A_VALUE = 2_000_000;

const emptyBill = () => ({ read: 0, written: 0, mostQueries: 0, largestValue: 0 });
let bill = emptyBill();
let state = "up";

function audited(env) {
  let queries = 0;
  async function batch(statements) {
    if (state === "down") throw new Error("D1 is down");
    if (state === "hung") await scheduler.wait(600_000);
    queries += statements.length;
    bill.mostQueries = Math.max(bill.mostQueries, queries);
    if (queries > QUERIES_AN_INVOCATION) throw new Error("too many queries in one invocation");
    const results = await env.DB.batch(statements.map(({ text, values }) => env.DB.prepare(text).bind(...values)));
    for (const { meta } of results) {
      bill.read += meta.rows_read;
      bill.written += meta.rows_written;
    }
    return results;
  }
  function statement(text, values) {
    const size = Math.max(0, ...values.map((value) => new TextEncoder().encode(String(value)).length));
    bill.largestValue = Math.max(bill.largestValue, size);
    if (size > BYTES_A_VALUE) throw new Error("a value is too large");
    const all = async () => (await batch([{ text, values }]))[0];
    const first = async () => (await all()).results[0] ?? null;
    return { text, values, bind: (...bound) => statement(text, bound), all, run: all, first };
  }
  return { ...env, DB: { prepare: (text) => statement(text, []), batch } };
}

const CONTROLS = {
  "/test/round": ({ time }, env) => worker.scheduled({ scheduledTime: time }, audited(env)),
  "/test/sql": ({ text }, env) => env.DB.prepare(text).all(),
  "/test/database": (wanted) => {
    state = wanted.state;
  },
  "/test/bill": () => {
    const used = bill;
    bill = emptyBill();
    return used;
  },
};

export default {
  async fetch(request, env, context) {
    const control = CONTROLS[new URL(request.url).pathname];
    if (!control) return worker.fetch(request, audited(env), context);
    try {
      return Response.json((await control(await request.json(), env)) ?? {});
    } catch (error) {
      return Response.json({ error: String(error) }, { status: 500 });
    }
  },
};
