import * as v from "valibot";

const LARGEST_BODY = 512_000;

/** Becomes the answer. Its message is shown to a person. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** `heeler` is the protocol's version, and tells this Worker from whatever else may answer at an address. */
export function answer(body: object, status = 200): Response {
  return Response.json({ heeler: 1, ...body }, { status, headers: { "cache-control": "no-store" } });
}

export async function bodyOf<Schema extends v.GenericSchema>(
  request: Request,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  const parsed = v.safeParse(schema, await jsonOf(request), { abortEarly: true });
  if (!parsed.success) throw new Refused(400, describe(parsed.issues[0]));
  return parsed.output;
}

export function describe(issue: v.BaseIssue<unknown>): string {
  return `${v.getDotPath(issue) ?? "the body"} is not valid: expected ${issue.expected ?? issue.type}`;
}

async function jsonOf(request: Request): Promise<unknown> {
  const decoder = new TextDecoder();
  let text = "";
  let size = 0;
  for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.byteLength;
    if (size > LARGEST_BODY) throw new Refused(413, `the body is larger than ${LARGEST_BODY} bytes`);
    text += decoder.decode(chunk, { stream: true });
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Refused(400, "the body is not JSON");
  }
}
