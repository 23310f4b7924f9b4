/** Reads a response's token counts as its bytes go by. */

import type { Tokens } from "../budget";

// The longest line of a stream, or whole body, that is kept to be read.
const LONGEST = 8_000_000;

export class Meter {
  readonly tokens: Tokens = { input: 0, output: 0, cache_read: 0, cache_write: 0 };
  private readonly decoder = new TextDecoder();
  private rest = "";

  constructor(private readonly streamed: boolean) {}

  take(chunk: Uint8Array): void {
    const text = this.decoder.decode(chunk, { stream: true });
    const end = this.streamed ? text.lastIndexOf("\n") : -1;
    if (end >= 0) {
      this.read(this.rest + text.slice(0, end));
      this.rest = "";
    }
    if (this.rest.length < LONGEST) this.rest += text.slice(end + 1);
  }

  finish(): Tokens {
    this.read(this.rest);
    return this.tokens;
  }

  private read(text: string): void {
    // Few events have it, and parsing them all would use up the Worker's CPU time.
    const counts = (part: string) => /"usage":\s*\{/.test(part);
    if (!counts(text)) return;
    for (const part of this.streamed ? text.split("\n").filter(counts) : [text]) {
      const body = parsed(part.replace(/^data:/, ""));
      this.add(at(body, "usage") ?? at(body, "message", "usage") ?? at(body, "response", "usage"));
    }
  }

  /** Streams report running totals. OpenAI's input includes its cached tokens; Anthropic's and heeler's do not. */
  private add(usage: unknown): void {
    const count = (...path: string[]) => {
      const value = at(usage, ...path);
      return typeof value === "number" && value > 0 && value < 1e12 ? Math.floor(value) : 0;
    };
    const cached = count("input_tokens_details", "cached_tokens") || count("prompt_tokens_details", "cached_tokens");
    const written = count("input_tokens_details", "cache_write_tokens");
    const { tokens } = this;
    tokens.input = Math.max(tokens.input, (count("input_tokens") || count("prompt_tokens")) - cached - written);
    tokens.output = Math.max(tokens.output, count("output_tokens") || count("completion_tokens"));
    tokens.cache_read = Math.max(tokens.cache_read, cached || count("cache_read_input_tokens"));
    tokens.cache_write = Math.max(tokens.cache_write, written || count("cache_creation_input_tokens"));
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}
