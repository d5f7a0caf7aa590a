import { fixedPrefix, isGlob, matcher } from "../model/paths.ts";
import type { InputPath } from "../model/values.ts";

interface Output<Writer> {
  writer: Writer;
  pattern: string;
  /** Its repository and its fixed prefix. */
  key: string;
}

function keyOf({ repo, pattern }: InputPath): string {
  return `${repo}:${fixedPrefix(pattern)}`;
}

/** The outputs of a plan's tasks, so that no path has to be compared with them all. */
export class OutputIndex<Writer extends { repo: number; outputs: string[] }> {
  readonly #byKey = new Map<string, Output<Writer>[]>();
  readonly #writers = new Map<string, Writer[]>();
  readonly #sortedKeys: string[];
  readonly #keyLengths: number[];

  constructor(writers: Writer[]) {
    for (const writer of writers) {
      for (const pattern of writer.outputs) {
        const output = { writer, pattern, key: keyOf({ repo: writer.repo, pattern }) };
        if (!this.#byKey.get(output.key)?.push(output)) this.#byKey.set(output.key, [output]);
      }
    }
    this.#sortedKeys = [...this.#byKey.keys()].sort();
    this.#keyLengths = [...new Set(this.#sortedKeys.map((key) => key.length))];
  }

  #keysFrom(start: string): string[] {
    const keys = this.#sortedKeys;
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((keys[middle] as string) < start) low = middle + 1;
      else high = middle;
    }
    while (keys[high]?.startsWith(start)) high++;
    return keys.slice(low, high);
  }

  #overlapping(key: string): Output<Writer>[][] {
    const above = this.#keyLengths.filter((length) => length < key.length).map((length) => key.slice(0, length));
    return [...above, ...this.#keysFrom(key)].map((each) => this.#byKey.get(each) ?? []);
  }

  /** The first writer that `isRival`, among those whose outputs overlap this one. */
  rivalFor(output: InputPath, isRival: (writer: Writer) => boolean): Writer | undefined {
    for (const outputs of this.#overlapping(keyOf(output))) {
      const rival = outputs.find(({ writer }) => isRival(writer));
      if (rival) return rival.writer;
    }
    return undefined;
  }

  /** Those who write some of an input. A file is not written by a glob that only begins as it does. */
  writersOf(input: InputPath): Writer[] {
    const name = `${input.repo}:${input.pattern}`;
    const known = this.#writers.get(name);
    if (known) return known;
    const asked = keyOf(input);
    const writes = ({ pattern, key }: Output<Writer>): boolean =>
      isGlob(input.pattern) || !isGlob(pattern) || key.startsWith(asked) || matcher([pattern])(input.pattern);
    const writers = [
      ...new Set(
        this.#overlapping(asked)
          .flat()
          .filter(writes)
          .map(({ writer }) => writer),
      ),
    ];
    this.#writers.set(name, writers);
    return writers;
  }
}
