import type { Command } from "commander";
import { headOption, keyOption } from "../options.ts";

interface Options {
  key?: string[];
  head?: string;
  json?: boolean;
}

async function verify(folder: string, options: Options, command: Command): Promise<void> {
  const [{ readClone }, { readKeys }, { describeFault, verifyLedger }] = await Promise.all([
    import("../../ledger/clone.ts"),
    import("../../ledger/keys.ts"),
    import("../../ledger/verify.ts"),
  ]);
  const refuse = (message: string): never => command.error(message, { exitCode: 2 });
  const files =
    options.key ?? refuse("Name the App's key with --key FILE. A key kept in the clone would prove nothing.");
  const [keys, segments] = await Promise.all([readKeys(files), readClone(folder)]).catch((error: Error) =>
    refuse(error.message),
  );
  const result = await verifyLedger(segments, { keys, head: options.head });
  if (!result.ok) {
    console.log(options.json ? JSON.stringify({ version: 1, ...result }) : `FAILED ${describeFault(result.fault)}`);
    process.exitCode = 1;
    return;
  }
  const { ok, hub, head, seals, otherKeys } = result;
  const lines = [
    `OK ${head.seq} events and ${seals} seals of ${hub?.name}: the chain, the seals and the rules hold.`,
    ...otherKeys.map((key) => `Seals by ${key} were not checked; a later seal covers their events.`),
    `Head: ${head.hash}`,
    ...(options.head ? [] : ["Keep it, and pass it as --head next time to catch a cut tail."]),
  ];
  console.log(options.json ? JSON.stringify({ version: 1, ok, hub, head, seals, otherKeys }) : lines.join("\n"));
}

export function registerVerify(program: Command): void {
  program
    .command("verify")
    .description("check the ledger in a clone of the hub, offline")
    .argument("[dir]", "the clone", ".")
    .addOption(keyOption("the App's public or private key (PEM); repeat it for earlier keys"))
    .addOption(headOption())
    .option("--json", "print the result as JSON")
    .action(verify);
}
