import type { Env } from "./env";
import { Refused } from "./http";

export const TOKEN_HEADER = "x-heeler-token";
const LONGEST_TOKEN = 200;
const TOKEN = /^[!-~]{16,200}$/;

export interface Caller {
  /** The token's name, which outlives a change of the token. */
  name: string;
  admin: boolean;
}

export function identify(request: Request, env: Env): Caller {
  const known = tokens(env);
  if (known.length === 0) {
    throw new Refused(503, "the Worker has no token of 16 characters or more: set ADMIN_TOKEN and MACHINE_TOKENS");
  }
  const given = request.headers.get(TOKEN_HEADER) ?? "";
  const offered = padded(TOKEN.test(given) ? given : "");
  // Every token is compared, at one length, so the time tells nothing of any.
  const [match] = known.filter(({ token }) => crypto.subtle.timingSafeEqual(padded(token), offered));
  if (!match) throw new Refused(401, "the token (header X-Heeler-Token) is missing or is not one of this fleet's");
  return match.caller;
}

export function requireAdmin(caller: Caller): void {
  if (!caller.admin) {
    throw new Refused(403, "only the admin may do this: set admin_token in [fleet], or HEELER_FLEET_ADMIN_TOKEN");
  }
}

/** Machines come first: a token that is listed twice gets the lesser rights. */
function tokens(env: Env): { token: string; caller: Caller }[] {
  const admin = { token: (env.ADMIN_TOKEN ?? "").trim(), caller: { name: "(admin)", admin: true } };
  return [...machines(env), admin].filter(({ token }) => TOKEN.test(token));
}

function machines(env: Env): { token: string; caller: Caller }[] {
  return (env.MACHINE_TOKENS?.match(/[^\s,]+/g) ?? []).map((pair) => {
    const [, name = "", token = ""] = /^([\w.-]{1,40})=(.*)$/.exec(pair) ?? [];
    return { token, caller: { name, admin: false } };
  });
}

/** Each by its place, since even what stands before the = may be a secret. */
export function unusableTokens(env: Env): string[] {
  const form = "is not NAME=TOKEN, with a name of ASCII letters and digits and a token of 16 to 200 characters";
  return machines(env).flatMap(({ token }, place) =>
    TOKEN.test(token) ? [] : [`entry ${place + 1} of MACHINE_TOKENS ${form}`],
  );
}

function padded(token: string): Uint8Array {
  const bytes = new Uint8Array(LONGEST_TOKEN);
  new TextEncoder().encodeInto(token, bytes);
  return bytes;
}
