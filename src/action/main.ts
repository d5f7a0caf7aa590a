import { appendFileSync } from "node:fs";
import type { Verified } from "../ledger/verify.ts";
import { sameName } from "../protocol/identity/roster.ts";
import { confirmPaths } from "./confirm.ts";
import { type Environment, readInputs } from "./inputs.ts";
import { verifiedLedger } from "./ledger.ts";
import { recordedPass } from "./recorded.ts";
import { logOf, outputsOf, problemWith, type Report, summaryOf } from "./report.ts";
import { Repository } from "./repository.ts";
import { awaitVerdict, type Sources, subjectOf } from "./subject.ts";

/** Fills the report in as it goes, so that what was learnt before an error is still shown. */
async function inspect(env: Environment, report: Report): Promise<void> {
  const inputs = readInputs(env);
  const { GITHUB_API_URL: apiUrl, GITHUB_REPOSITORY: name } = env;
  if (!apiUrl || !name) throw new Error("GITHUB_API_URL and GITHUB_REPOSITORY are not set. Run this in a workflow.");
  const repo = new Repository(apiUrl, name, inputs.token);
  const subject = await subjectOf(repo, inputs, env);
  report.commit = subject.commit;

  const ledgers = new Map<string, Promise<Verified>>();
  const ledgerIn = async (hubName: string): Promise<Verified | undefined> => {
    if (inputs.keys.length === 0) return undefined;
    const hub = new Repository(apiUrl, hubName, (!sameName(hubName, name) && inputs.hubToken) || inputs.token);
    if (!ledgers.has(hubName)) ledgers.set(hubName, verifiedLedger(hub, inputs));
    return ledgers.get(hubName);
  };
  const recorded: Sources["recorded"] = async (head, pull) => {
    // A verdict that is on its way may yet name another hub. If none does, the same error is reported below.
    const ledger = await ledgerIn(inputs.hub ?? name).catch(() => undefined);
    return ledger && recordedPass(ledger, repo, head, pull);
  };

  if (inputs.requireVerdict) {
    const answer = await awaitVerdict({ repo, appId: inputs.appId, recorded }, inputs.waitMs, subject);
    if ("missing" in answer) report.problems.push(answer.missing);
    else report.judgement = answer;
  }
  const { verdict, title } = report.judgement ?? {};
  if (verdict && verdict.conclusion !== "success")
    report.problems.push(`The verdict is ${verdict.conclusion}. ${title}`);

  const ledger = await ledgerIn(inputs.hub ?? verdict?.hub ?? name);
  report.ledger = ledger?.head;

  if (inputs.patterns.length === 0) return;
  report.paths = await confirmPaths({ repo, appId: inputs.appId, verdict, ledger }, subject.commit, inputs.patterns);
  const problems = report.paths.flatMap((path) => problemWith(path, ledger !== undefined) ?? []);
  report.problems = report.problems.concat(problems);
}

const { env } = process;
const report: Report = { problems: [] };
await inspect(env, report).catch((error: Error) => report.problems.push(error.message));
if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, outputsOf(report));
if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, summaryOf(report));
console.log(logOf(report));
process.exitCode = report.problems.length === 0 ? 0 : 1;
