import { type Command, Option } from "commander";
import type { Language } from "../../protocol/identity/roster.ts";

export function registerDemo(program: Command): void {
  program
    .command("demo")
    .description("play a whole task against a local stand-in for GitHub; needs no credentials")
    .addOption(new Option("--language <language>", "the bot's language").choices(["en", "zh"]).default("en"))
    .option("--stay", "keep the server up afterwards, and print a link to its board", false)
    .action(async (options: { language: Language; stay: boolean }) =>
      (await import("../demo/index.ts")).runDemo(options),
    );
}
