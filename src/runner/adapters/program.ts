import { rmSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Host, Problem, Run } from "./adapter.ts";
import { type Commands, commandProblems, resolveCommandLine, scriptOf } from "./command-line.ts";
import { allowedEnvironment, variableProblems } from "./environment.ts";
import { brief, lastLines } from "./failures.ts";
import { type Exit, type Started, startProcess } from "./process.ts";

const trialSeconds = 60;

export function resultPath(run: Run): string {
  return join(run.scratch, "result.json");
}

/** An agent's program as its entry describes it: the part that the adapters with a process share. */
export class Program {
  readonly name: string;
  readonly #settings: Commands & { env?: string[] };
  readonly #host: Host;
  readonly #env: Record<string, string>;

  /** `modelVariables` matches the variables through which this program reaches its model. */
  constructor(settings: Commands & { env?: string[] }, host: Host, modelVariables?: RegExp) {
    this.name = basename(scriptOf(settings.command) ?? settings.command[0] ?? "");
    this.#settings = settings;
    this.#host = host;
    this.#env = allowedEnvironment(host, settings.env, modelVariables);
  }

  async inspect(): Promise<Problem[]> {
    return [...commandProblems(this.#settings, this.#host), ...variableProblems(this.#host, "env", this.#settings.env)];
  }

  start(run: Run, flags: string[], onLine?: (line: string) => void): Started {
    const commandLine = resolveCommandLine(this.#settings, this.#host, run);
    if (commandLine === undefined) throw new Error(commandProblems(this.#settings, this.#host)[0]?.message);
    const jobPath = join(run.scratch, "job.json");
    // An earlier run in the same folder may have left a verdict, or a link in the place of either file.
    for (const path of [jobPath, resultPath(run)]) rmSync(path, { force: true, recursive: true });
    writeFileSync(jobPath, `${JSON.stringify(run.facts, undefined, 2)}\n`);
    return startProcess({
      commandLine: [...commandLine, ...flags],
      cwd: run.checkout,
      env: { ...this.#env, PAIDAN_JOB: jobPath, PAIDAN_RESULT: resultPath(run) },
      signal: run.signal,
      onOutput: (text) => run.onOutput(text),
      onLine,
    });
  }

  /** Runs the program to its end with `input` on standard input. */
  run(run: Run, flags: string[], input: string, onLine?: (line: string) => void): Promise<Exit> {
    const started = this.start(run, flags, onLine);
    started.stdin.end(input);
    return started.exit;
  }

  /** Inspects the entry, and then lets `attempt` start the program in an empty folder. It returns what is wrong. */
  async check(attempt: (trial: Run) => Promise<string | undefined>): Promise<Problem[]> {
    const problems = await this.inspect();
    if (problems.length > 0) return problems;
    const folder = await mkdtemp(join(tmpdir(), "paidan-check-"));
    const signal = AbortSignal.timeout(trialSeconds * 1000);
    const [checkout, scratch] = [join(folder, "checkout"), join(folder, "scratch")];
    try {
      await Promise.all([mkdir(checkout), mkdir(scratch)]);
      const fault = await attempt({
        kind: "review",
        prompt: "",
        facts: {},
        checkout,
        scratch,
        outputs: [],
        isOutput: () => false,
        signal,
        onOutput() {},
      });
      const message = signal.aborted ? `${this.name} did not answer within ${trialSeconds} s.` : fault;
      return message === undefined ? [] : [{ key: "use", message }];
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** What is wrong if the program's help, which `helpFlags` print, lacks one of the options among `flags`. */
  async missingOption(trial: Run, helpFlags: string[], flags: string[]): Promise<string | undefined> {
    const missing = new Set(flags.filter((flag) => flag.startsWith("--")));
    const exit = await this.run(trial, helpFlags, "", (line) => {
      for (const option of line.match(/--[\w-]+/g) ?? []) missing.delete(option);
    });
    if (!exit.succeeded) return this.describe(exit);
    return missing.size === 0
      ? undefined
      : `This version of ${this.name} has no ${[...missing].join(", ")}. Update it.`;
  }

  /** For a program that ended without saying why in its own format. */
  describe(exit: Exit): string {
    const said = lastLines(exit.stderrTail) || lastLines(exit.stdoutTail);
    return brief(`${this.name} ${exit.how}${said ? `: ${said}` : "."}`);
  }
}
