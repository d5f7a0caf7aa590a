import { InvalidArgumentError, Option } from "commander";

export function keyOption(description: string): Option {
  return new Option("--key <file>", description).argParser((file, files: string[] = []) => [...files, file]);
}

export function headOption(): Option {
  return new Option("--head <hash>", "a head seen earlier, which the ledger must still hold").argParser((typed) => {
    if (/^[0-9a-f]{12,64}$/i.test(typed.trim())) return typed.trim();
    throw new InvalidArgumentError("Give a ledger hash, or at least its first 12 digits.");
  });
}

export function portUpTo(highest: number): (typed: string) => number {
  return (typed) => {
    if (/^\d+$/.test(typed.trim()) && Number(typed) <= highest) return Number(typed);
    throw new InvalidArgumentError(`Expected a port from 0 to ${highest}.`);
  };
}

/** Drops the spaces around the value, and an `@` before it. */
export function matching(form: RegExp, expected: string): (typed: string) => string {
  return (typed) => {
    if (form.test(typed.trim())) return typed.trim().replace(/^@/, "");
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };
}
