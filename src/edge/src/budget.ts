/** The tokens that went through the proxy, by UTC day. */

import { type Caller, requireAdmin } from "./access";
import { dayOf, type Env, setting } from "./env";
import { answer } from "./http";

export interface Tokens {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

interface Budget {
  tokens: Tokens;
  counted: number;
  budget: number;
}

const TODAY = `
  SELECT total(input) AS input, total(output) AS output, total(cache_read) AS cache_read,
    total(cache_write) AS cache_write, total(counted) AS counted
  FROM usage WHERE day = ?1`;
// One statement, so that two instances cannot lose each other's counts.
const ADD = `
  INSERT INTO usage (day, owner, input, output, cache_read, cache_write, counted)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?3 + ?4 + ?5 + ?6)
  ON CONFLICT DO UPDATE SET input = input + ?3, output = output + ?4, cache_read = cache_read + ?5,
    cache_write = cache_write + ?6, counted = counted + excluded.counted`;

export async function budget(env: Env, now: number): Promise<Budget> {
  const sums = await env.DB.prepare(TODAY).bind(dayOf(now)).first<Tokens & { counted: number }>();
  if (!sums) throw new Error("a sum gave no row");
  const { counted, ...tokens } = sums;
  return { tokens, counted, budget: setting(env, "DAILY_TOKENS") };
}

export async function spend(env: Env, caller: Caller, tokens: Tokens): Promise<void> {
  const counts = [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write];
  if (counts.some(Boolean)) {
    await env.DB.prepare(ADD)
      .bind(dayOf(Date.now()), caller.name, ...counts)
      .run();
  }
}

export async function restart(_request: Request, env: Env, caller: Caller): Promise<Response> {
  requireAdmin(caller);
  await env.DB.prepare("UPDATE usage SET counted = 0 WHERE day = ?1").bind(dayOf(Date.now())).run();
  return answer({});
}
