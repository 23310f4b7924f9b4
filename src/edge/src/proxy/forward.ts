/** /proxy/NAME/PATH goes to the upstream of that name, and its answer comes back chunk by chunk. */

import { type Caller, TOKEN_HEADER } from "../access";
import { spend } from "../budget";
import type { Env } from "../env";
import { Refused } from "../http";
import { objection } from "./gate";
import { Meter } from "./meter";
import { apiOf, refusal } from "./refusal";

export async function forward(
  request: Request,
  env: Env,
  caller: Caller,
  context: ExecutionContext,
): Promise<Response> {
  const { pathname, search } = new URL(request.url);
  const [, name = "", path = ""] = /^\/proxy\/([^/]*)(.*)$/.exec(pathname) ?? [];
  const base = new Map(Object.entries(env.UPSTREAMS ?? {})).get(name);
  if (!base) throw new Refused(404, "no upstream has that name: see UPSTREAMS in wrangler.toml");
  // Codex tries a WebSocket first, and on this status falls back at once.
  if (request.headers.has("upgrade")) throw new Refused(426, "the proxy speaks plain HTTP only");

  const api = request.method === "POST" ? apiOf(path) : null;
  const message = api && (await objection(request, env, caller));
  if (api && message) {
    await request.body?.pipeTo(new WritableStream()); // a client that is cut off in mid-upload retries
    return refusal(api, message);
  }

  const response = await fetch(base.replace(/\/+$/, "") + path + search, {
    method: request.method,
    headers: outgoing(request.headers),
    body: request.body,
    redirect: "manual",
  }).catch(() => {
    throw new Refused(502, `heeler cannot reach the upstream '${name}'`);
  });
  if (!api || !response.ok || !response.body) return response;

  const meter = new Meter(!response.headers.get("content-type")?.includes("application/json"));
  const { readable, writable } = new IdentityTransformStream();
  context.waitUntil(relay(response.body, writable, meter).then(() => spend(env, caller, meter.finish())));
  return new Response(readable, response);
}

function outgoing(received: Headers): Headers {
  const headers = new Headers(received);
  for (const name of received.keys()) {
    if (name === TOKEN_HEADER || name === "host" || name.startsWith("cf-")) headers.delete(name);
  }
  // The runtime cannot read zstd, which Codex asks for, and tokens would go uncounted.
  headers.set("accept-encoding", "identity");
  return headers;
}

/** If either side breaks off, so does the other. What was reported until then still counts. */
async function relay(from: ReadableStream<Uint8Array>, to: WritableStream<Uint8Array>, meter: Meter): Promise<void> {
  const reader = from.getReader();
  const writer = to.getWriter();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      meter.take(next.value);
      await writer.write(next.value);
    }
    await writer.close();
  } catch (error) {
    await Promise.allSettled([reader.cancel(), writer.abort(error)]);
  }
}
