import { statSync } from "node:fs";
import type { Command } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Finding, fault, warning } from "../doctor/findings.ts";
import { repositoryName } from "./init.ts";

interface Options {
  repo?: string;
  poll?: boolean;
  json?: boolean;
}

function exposureOf(file: string | undefined): Finding[] {
  const mode = file && process.platform !== "win32" ? statSync(file, { throwIfNoEntry: false })?.mode : undefined;
  return mode && mode & 0o077 ? [warning("credentials", `Other users can read ${file}.`, `chmod 600 ${file}`)] : [];
}

async function findingsOf({ repo, poll = false }: Options): Promise<Finding[]> {
  const [{ dataFolder, readSettings }, { savedAppPath }, { examine }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../../server/saved-app.ts"),
    import("../doctor/examine.ts"),
  ]);
  const { env } = process;
  try {
    const { credentials } = readSettings(env, { poll: true });
    const exposed = [savedAppPath(dataFolder(env)), env.PRIVATE_KEY_PATH].flatMap(exposureOf);
    return [...exposed, ...(await examine(credentials, { repo, poll }))];
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const remedy = `Correct that setting. If you have run paidan setup, set PAIDAN_DATA as it was then; it is now ${dataFolder(env)}.`;
    return [fault("credentials", error.message, remedy)];
  }
}

function show(finding: Finding): string {
  const subject = [finding.repository, finding.check].filter(Boolean).join(" ");
  const line = `${(finding.level === "fault" ? "FAULT" : finding.level).padEnd(8)}${oneLine(`${subject}: ${finding.message}`)}`;
  return finding.level === "ok" ? line : `${line}\n        → ${oneLine(finding.remedy)}`;
}

async function doctor(options: Options): Promise<void> {
  const findings = await findingsOf(options);
  const count = (wanted: Finding["level"]): number => findings.filter(({ level }) => level === wanted).length;
  const healthy = count("fault") === 0;
  console.log(
    options.json
      ? JSON.stringify({ version: 1, ok: healthy, findings })
      : [...findings.map(show), "", `Faults: ${count("fault")}. Warnings: ${count("warning")}.`].join("\n"),
  );
  if (!healthy) process.exitCode = 1;
}

export function registerDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the App and its repositories, and say how to mend each fault")
    .option("--repo <owner/name>", "only this repository's workspace (default: all in the App's reach)", repositoryName)
    .option("--poll", "the server is run with --poll, so skip the webhook")
    .option("--json", "print the findings as JSON")
    .action(doctor);
}
