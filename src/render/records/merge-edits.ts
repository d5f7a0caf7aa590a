import { frameOf, type Item } from "./file.ts";

export type Update =
  /** Written once. If it is already in the file, it keeps the words that it has there. */
  | { change: "add"; item: Item; otherWording?: string }
  /** Follows its task. With `ifPresent`, it is not brought back from the archive. */
  | { change: "set"; item: Item; ifPresent?: boolean }
  | { change: "remove"; item: Pick<Item, "kind" | "id"> };

function idKey({ kind, id }: Pick<Item, "kind" | "id">): string {
  return `${kind} ${id}`;
}

/** What an item is known by in a file. */
function fileKey(item: Item): string {
  return item.kind === "failure" ? item.text : idKey(item);
}

/** Items read from files, each of which can answer for only one of the bot's: two failures may read alike. */
class FoundItems {
  readonly #left: Set<Item>;
  readonly #byKey = new Map<string, Item[]>();

  constructor(items: Item[]) {
    this.#left = new Set(items);
    for (const item of items.toReversed()) {
      for (const key of item.kind === "failure" ? [item.text, frameOf(item.text) ?? ""] : [idKey(item)]) {
        if (!this.#byKey.has(key)) this.#byKey.set(key, []);
        this.#byKey.get(key)?.push(item);
      }
    }
  }

  take(key: string | undefined): Item | undefined {
    const candidates = (key === undefined ? undefined : this.#byKey.get(key)) ?? [];
    for (let item = candidates.pop(); item; item = candidates.pop()) if (this.#left.delete(item)) return item;
    return undefined;
  }

  left(): Item[] {
    return [...this.#left];
  }
}

/** The items that none of `known` accounts for, each once. */
export function notAmong(items: Item[], known: Item[]): Item[] {
  const keys = new Set(known.map(fileKey));
  return [...new Map(items.map((item) => [fileKey(item), item]))].flatMap(([key, item]) =>
    keys.has(key) ? [] : [item],
  );
}

export interface Sources {
  /** The record file as the bot last knew it. */
  known: Item[];
  /** The record file as it is on the branch. */
  found: Item[];
  /** What is in archive files made since then. */
  archived: Item[];
}

/**
 * Applies updates that may or may not have reached the file already, so doing it twice doubles nothing.
 * `unknown` is what the file holds that the bot can neither account for nor write again.
 */
export function revise({ known, found, archived }: Sources, updates: Update[]): { items: Item[]; unknown: Item[] } {
  const unmatched = new FoundItems([...archived, ...found]);
  const gone = new Set(archived);
  const items = new Map<string, Item>();
  const seen = new Set(known.map(idKey));
  for (const item of known) {
    const written = unmatched.take(fileKey(item));
    if (!written || !gone.has(written)) items.set(item.id === "" ? item.text : idKey(item), item);
  }
  const fresh = updates.filter(({ change, item }) => change !== "add" || !seen.has(idKey(item)));
  // Exact words are matched first, so that a line is not taken for another of the same second and agent.
  const exact = fresh.map((update) =>
    update.change === "add"
      ? (unmatched.take(fileKey(update.item)) ?? unmatched.take(update.otherWording))
      : unmatched.take(idKey(update.item)),
  );
  for (const [index, update] of fresh.entries()) {
    const key = idKey(update.item);
    if (update.change === "remove") {
      items.delete(key);
      continue;
    }
    const written = exact[index] ?? unmatched.take(frameOf(update.item.text));
    if (written && gone.has(written)) continue;
    if (update.change === "add") items.set(key, { ...update.item, text: written?.text ?? update.item.text });
    else if (!update.ifPresent || items.has(key)) items.set(key, update.item);
  }
  const left = unmatched
    .left()
    .filter((item) => !gone.has(item) && (item.kind === "failure" || item.kind === "section"));
  return { items: [...items.values()], unknown: notAmong(left, [...items.values(), ...archived]) };
}
