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
