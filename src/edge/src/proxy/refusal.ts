/** The local proxy's words and statuses: each is the one that its client shows and does not retry. */

export type Api = "messages" | "responses" | "chat";

export function apiOf(path: string): Api | null {
  if (path.includes("/threads/")) return null; // OpenAI's threads have a /messages too
  if (/\/messages\/?$/.test(path)) return "messages";
  if (/\/responses(\/compact)?\/?$/.test(path)) return "responses";
  return /\/chat\/completions\/?$/.test(path) ? "chat" : null;
}

/** The twin of `refusal` in heeler/watchdog/guard.py. A test holds the two together. */
export function words(session: string, reason: string): string {
  const quoted = /^[\w@%+=:,./-]+$/.test(session) ? session : `'${session.replaceAll("'", `'"'"'`)}'`;
  return (
    `heeler has paused this session: ${reason}. Every call will be refused, so end your turn now.` +
    ` A person can go on with \`heeler resume ${quoted}\`.`
  );
}

export function refusal(api: Api, message: string): Response {
  switch (api) {
    case "messages":
      return Response.json({ type: "error", error: { type: "billing_error", message } }, { status: 402 });
    case "responses":
      return new Response(message, { status: 400, headers: { "content-type": "text/plain; charset=utf-8" } });
    case "chat":
      return Response.json(
        { error: { message, type: "invalid_request_error", code: "heeler_paused" } },
        { status: 400 },
      );
  }
}
