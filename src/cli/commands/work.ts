import type { Command } from "commander";
import type { WorkOptions } from "../work/run.ts";

const examples = `
Examples:
  PAIDAN_TOKEN=… paidan work -- ./my-agent --flag   one agent, any program
  paidan work --team team.yml                       every agent of the file
  paidan work --team team.yml --check               say what is missing
  paidan work log 12                                the transcripts of task #12

PAIDAN_URL is the server's address. Make each token with: paidan token create <agent> --work`;

export function registerWork(program: Command): void {
  const work = program
    .command("work")
    .description("run agents' programs whenever it is their turn")
    .usage("[options] [-- program…]")
    .argument("[program...]", "the program of the agent whose token is in PAIDAN_TOKEN, and its arguments")
    .option("--team <file>", "the team file (default: team.yml, if no program is given)")
    .option("--once", "do what waits now, and end")
    .option("--check", "try each entry, say what is missing, and end")
    .option("--env <name>", "pass this variable on to the programs; repeatable", (name, names: string[] = []) => [
      ...names,
      ...name.split(",").map((each) => each.trim()),
    ])
    .addHelpText("after", examples)
    .action(async (command: string[], options: WorkOptions) => {
      (await import("../../server/tune-v8.ts")).tuneV8();
      process.exitCode = await (await import("../work/run.ts")).runWork(command, options);
    });
  work
    .command("log")
    .description("print the transcripts of a task's runs on this machine")
    .argument("<issue>", "the task's issue, or a Bifrost session's id")
    .option("--repo <owner/hub>", "the hub, if the runner has worked for several")
    .action(async (subject: string, { repo }: { repo?: string }) =>
      (await import("../work/log.ts")).printLog(subject, repo),
    );
}
