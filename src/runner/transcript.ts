import { appendFile, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Secrets } from "./secrets.ts";

export const maxTranscriptCharacters = 10_000_000;
const flushMs = 1000;
const maxKeyCharacters = 16_000;

/** Where the text can be cut without cutting a secret: after a line, and not inside a private key. */
function safeEnd(text: string): number {
  const lines = text.slice(0, text.lastIndexOf("\n") + 1);
  const key = lines.lastIndexOf("-----BEGIN ");
  const isInKey = key >= 0 && !lines.includes("-----END ", key) && lines.length - key < maxKeyCharacters;
  return isInKey ? key : lines.length;
}

/** What one run printed, on disk, with its secrets redacted. */
export class Transcript {
  #unwritten = "";
  #kept = 0;
  #dropped = 0;
  #writing: Promise<unknown>;
  readonly #timer = setInterval(() => this.#flush(safeEnd(this.#unwritten)), flushMs);

  constructor(
    private readonly path: string,
    private readonly secrets: Secrets,
    private readonly onError: (error: Error) => void,
  ) {
    this.#writing = mkdir(dirname(path), { recursive: true, mode: 0o700 }).catch(onError);
  }

  add(text: string): void {
    const kept = text.slice(0, maxTranscriptCharacters - this.#kept);
    this.#unwritten += kept;
    this.#kept += kept.length;
    this.#dropped += text.length - kept.length;
  }

  async close(lastLine: string): Promise<void> {
    clearInterval(this.#timer);
    if (this.#dropped > 0) {
      // The limit may have cut a secret, and its first half would not be known for one.
      const end = safeEnd(this.#unwritten);
      this.#dropped += this.#unwritten.length - end;
      this.#unwritten = `${this.#unwritten.slice(0, end)}[${this.#dropped} more characters were not kept]`;
    }
    this.#unwritten += `\n${lastLine}\n`;
    this.#flush(this.#unwritten.length);
    await this.#writing;
  }

  #flush(end: number): void {
    if (end === 0) return;
    const text = this.#unwritten.slice(0, end);
    this.#unwritten = this.#unwritten.slice(end);
    this.#writing = this.#writing
      .then(async () => appendFile(this.path, await this.secrets.redact(text), { mode: 0o600 }))
      .catch(this.onError);
  }
}
