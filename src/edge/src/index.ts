/** A team's shared view and gate. It judges nothing: verdicts come from heeler beside each agent. */

import { type Caller, identify } from "./access";
import { restart } from "./budget";
import { command } from "./commands";
import type { Env } from "./env";
import { expire } from "./expiry";
import { answer, Refused } from "./http";
import { forward } from "./proxy/forward";
import { reportSilence } from "./silence";
import { sync } from "./sync";
import { sessions } from "./view";

const ROUTES = new Map<string, (request: Request, env: Env, caller: Caller) => Promise<Response>>([
  ["POST /v1/sync", sync],
  ["GET /v1/sessions", sessions],
  ["POST /v1/commands", command],
  ["POST /v1/budget/restart", restart],
]);

async function route(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (pathname === "/healthz") return answer({});
  const caller = identify(request, env);
  if (pathname.startsWith("/proxy/")) return forward(request, env, caller, context);
  const handler = ROUTES.get(`${request.method} ${pathname}`);
  if (!handler) throw new Refused(404, "no such route: the fleet's url is the Worker's address alone");
  return handler(request, env, caller);
}

export default {
  async fetch(request, env, context) {
    try {
      return await route(request, env, context);
    } catch (error) {
      if (error instanceof Refused) return answer({ error: error.message }, error.status);
      console.error(error);
      const cause = String(error).includes("no such table")
        ? "its database has no tables: run `wrangler d1 migrations apply heeler --remote`"
        : "the Worker or its database failed: `wrangler tail` shows why";
      return answer({ error: cause }, 503);
    }
  },

  async scheduled({ scheduledTime }, env) {
    try {
      await reportSilence(env, scheduledTime);
    } finally {
      if (new Date(scheduledTime).getUTCMinutes() === 0) await expire(env, scheduledTime);
    }
  },
} satisfies ExportedHandler<Env>;
