import { redact } from "../text/secrets.ts";

const secretName = /(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)/i;
/** A shorter value, such as the `ollama` that local servers take as a key, is also an ordinary word. */
const minLength = 12;

/** Knows the secrets in the runner's environment by their value, since a model's key may have any shape. */
export class Secrets {
  readonly #values: string[];

  constructor(env: NodeJS.ProcessEnv, named: string[]) {
    this.#values = Object.entries(env)
      .filter(([name]) => named.includes(name) || (secretName.test(name) && !/_(PATH|FILE|URL|ID)$/i.test(name)))
      .map(([, value = ""]) => value.trim())
      .filter((value) => value.length >= minLength && !/^[./~]/.test(value))
      .sort((one, other) => other.length - one.length);
  }

  areIn(bytes: Buffer): boolean {
    return this.#values.some((value) => bytes.includes(value));
  }

  redact(text: string): Promise<string> {
    return redact(this.#values.reduce((rest, value) => rest.replaceAll(value, "[redacted]"), text));
  }
}
