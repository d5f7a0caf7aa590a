import { type Command, Option } from "commander";
import type { DemoOptions } from "../demo/index.ts";

export function registerDemo(program: Command): void {
  program
    .command("demo")
    .description("let scripted agents take a plan to merged, against a local stand-in for GitHub; needs no credentials")
    .addOption(new Option("--language <language>", "the bot's language").choices(["en", "zh"]).default("en"))
    .option("--team <file>", "give the plan to the agents of this team file")
    .option("--stay", "then start more tasks, keep the server up, and print a link to its board", false)
    .action(async (options: DemoOptions) => (await import("../demo/index.ts")).runDemo(options));
}
