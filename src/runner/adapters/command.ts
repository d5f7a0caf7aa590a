import type { Adapter, Host, Outcome, Run } from "./adapter.ts";
import { withoutReasoning } from "./answer.ts";
import { failure, refusalEnding } from "./failures.ts";
import { promptWith } from "./instructions.ts";
import type { Exit } from "./process.ts";
import { Program, resultPath } from "./program.ts";
import { readResultFile } from "./result-file.ts";
import type { SettingsOf } from "./settings.ts";

/** About what one comment on GitHub holds. */
const maxPrintedTurn = 60_000;

/** Some programs print that their key was refused and exit with 0, which would pass for work with nothing to change. */
async function refusalInsteadOfWork(run: Run, { stdoutTail, stderrTail }: Exit): Promise<string | undefined> {
  const refusal = refusalEnding(stdoutTail) ?? refusalEnding(stderrTail);
  if (refusal === undefined || (await run.hasChangedFiles?.())) return undefined;
  const hasAnswered =
    run.kind === "discuss" && stdoutTail.split("\n").some((line) => line.trim() && !refusalEnding(line));
  return hasAnswered ? undefined : refusal;
}

/** Any program that keeps the contract: a prompt on standard input, and an answer in the file at `PAIDAN_RESULT`. */
export function commandAdapter(settings: SettingsOf<"command">, host: Host): Adapter {
  const program = new Program(settings, host);

  async function run(run: Run): Promise<Outcome> {
    let printed = "";
    const keep = (line: string) => {
      if (printed.length <= maxPrintedTurn) printed += `${line}\n`;
    };
    const prompt = promptWith(run, `When you are done, write to ${resultPath(run)} this JSON object`);
    const exit = await program.run(run, [], prompt, run.kind === "discuss" ? keep : undefined);
    const result = await readResultFile(resultPath(run));
    if (result?.end === "credential") return result;
    if (!exit.succeeded) return { ...failure(program.describe(exit)), usage: result?.usage ?? {} };
    const refusal = result ? undefined : await refusalInsteadOfWork(run, exit);
    if (refusal) return { ...failure(refusal), usage: {} };
    const message = printed.length <= maxPrintedTurn ? withoutReasoning(printed) : "";
    return result ?? { end: "finished", answer: message ? { message } : {}, usage: {} };
  }

  // Nothing is known of what an arbitrary program would do if it were started, so the check does not start it.
  return { program: program.name, inspect: () => program.inspect(), check: () => program.inspect(), run };
}
