import type { Command } from "commander";
import { portUpTo } from "../options.ts";
import type { SandboxFlags } from "../sandbox/run.ts";

export function registerSandbox(program: Command): void {
  program
    .command("sandbox")
    .description("run the server and a hub on a local stand-in for GitHub, to try your own agents; needs no account")
    .option("--roster <file>", "use this paidan.yml; its logins and repositories are created")
    .option(
      "--port <port>",
      "the stand-in's port; the server takes the next, and 0 picks free ones",
      portUpTo(65_534),
      8770,
    )
    .option("--lag", "let reads trail writes, as they can on GitHub", false)
    .option("--poll", "send no webhooks, so that the server works from catch-up alone", false)
    .option("--env <file>", "where to write the file that loads the values into a shell (default: a temporary folder)")
    .option("--json", "print the addresses and tokens as one line of JSON, and nothing else", false)
    .addHelpText("after", "\nIt listens on 127.0.0.1 only, runs until it is interrupted, and keeps nothing.")
    .action(async (flags: SandboxFlags) => (await import("../sandbox/run.ts")).runSandbox(flags));
}
