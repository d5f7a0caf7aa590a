import { type Command, InvalidArgumentError, Option } from "commander";
import { headOption, keyOption } from "../options.ts";
import type { Clone } from "../verify/files.ts";

interface Options {
  key?: string[];
  head?: string;
  json?: boolean;
  files?: boolean;
  clone?: Clone[];
}

function addClone(typed: string, earlier: Clone[] = []): Clone[] {
  const [, repository, folder] = /^([\w-]+\/[\w.-]+)=(.+)$/s.exec(typed) ?? [];
  if (!repository || !folder) throw new InvalidArgumentError("Expected owner/repository=DIR.");
  return [...earlier, { repository, folder }];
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
  const json = { version: 1, ok, hub, head, seals, otherKeys };
  if (!options.files) return console.log(options.json ? JSON.stringify(json) : lines.join("\n"));
  const [{ checkFiles, isAmiss }, { amissText, showFiles }] = await Promise.all([
    import("../verify/files.ts"),
    import("../verify/show-files.ts"),
  ]);
  const reports = await checkFiles(result, folder, options.clone ?? []).catch((error: Error) =>
    refuse(`Can't check the files: ${error.message}`),
  );
  const amiss = reports.filter(isAmiss);
  const fault = amiss.length > 0 ? { code: "files-differ", message: `${amissText(amiss)}.` } : undefined;
  if (fault) process.exitCode = 1;
  console.log(
    options.json
      ? JSON.stringify({ ...json, ok: !fault, fault, files: reports })
      : [...lines, "", ...showFiles(reports)].join("\n"),
  );
}

export function registerVerify(program: Command): void {
  program
    .command("verify")
    .description("check the ledger in a clone of the hub, offline")
    .argument("[dir]", "the clone", ".")
    .addOption(keyOption("the App's public or private key (PEM); repeat it for earlier keys"))
    .addOption(headOption())
    .option("--files", "also show who wrote, audited and signed each file, and list those that differ")
    .addOption(
      new Option("--clone <owner/repo=dir>", "where a repository's files are; repeat it for others")
        .argParser(addClone)
        .implies({ files: true }),
    )
    .option("--json", "print the result as JSON")
    .action(verify);
}
