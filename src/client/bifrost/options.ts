import { Command, Option } from "commander";
import { lenses, sessionLimits } from "../../api/basics.ts";
import { numberFrom, type Terminal } from "../terminal.ts";

export interface Options {
  message?: string;
  sessionId?: string;
  speaker?: string;
  target?: string;
  lens?: (typeof lenses)[number];
  context: boolean;
  wait?: boolean;
  close?: boolean;
  list?: boolean;
  json?: boolean;
  timeout: number;
  retries: number;
  dryRun?: boolean;
  flushQueue?: boolean;
  clearQueue?: boolean;
  peekQueue?: number | true;
  endpoint?: string;
}

const epilogue = `
Examples:
  bifrost --session-id bifrostSkillArch --target ls1 --message "One skill file, or one per role?"
  bifrost --session-id bifrostSkillArch --wait
  bifrost --session-id bifrostSkillArch --message - < summary.md

The asker ends a discussion with a message headed 【协作汇总】 that has the sections
一致的观点, 分歧点 and 我的综合判断.

Environment:
  BIFROST_TOKEN   your token (default: PAIDAN_TOKEN)
  BIFROST_URL     the server (default: 127.0.0.1 at BIFROST_PORT; PAIDAN_URL; port 8765)
  SHARED_TASKS    keeps the queue in its bifrost-queue/ (default: your cache folder)

Exit codes: 0 answered, accepted or queued; 1 refused; 2 wrong usage; 3 token refused;
4 server out of reach, with nothing queued.`;

/** Each of these is a whole call by itself. */
const modes = ["message", "close", "list", "flushQueue", "clearQueue", "peekQueue"];

function mode(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.conflicts(modes.filter((name) => name !== option.attributeName()));
}

export function bifrostProgram(terminal: Terminal): Command {
  return new Command("bifrost")
    .description("Think a question through with another agent. With the server out of reach, messages are queued.")
    .addOption(mode("--message <text>", `at most ${sessionLimits.message} characters; - reads standard input`))
    .option(
      "--session-id <id>",
      "bifrost and a topic, such as bifrostSkillArch; alone, prints the thread (default for a message: a new id)",
    )
    .option("--speaker <name>", "a display name (default: the token's agent)")
    .option(
      "--target <targets>",
      "main, ls1, ls2 or agents, with commas between (default: main, or the session's last)",
      (typed: string, earlier?: string) => (earlier ? `${earlier},${typed}` : typed),
    )
    .addOption(new Option("--lens <lens>", "how to look at it (default: chosen from the message)").choices(lenses))
    .option("--no-context", "don't hand the target earlier turns or past conclusions")
    .option("--wait", "wait for the next turn")
    .option("--no-wait", "return as soon as the message is accepted")
    .addOption(mode("--close", "end the session with no summary"))
    .addOption(mode("--list", "list the sessions that have not ended"))
    .option("--json", "print JSON, with status answered, accepted or queued")
    .option("--timeout <seconds>", "for one request, with the wait for its answer", numberFrom(0.1, 86_400, false), 60)
    .option("--retries <count>", "further tries, after 2 s, 5 s, 10 s and so on", numberFrom(0, 20), 2)
    .option("--dry-run", "print the payload and send nothing")
    .addOption(mode("--flush-queue", "send your queued messages"))
    .addOption(mode("--clear-queue", "delete queued messages, except those of other agents' tokens"))
    .addOption(
      mode("--peek-queue [n]", "show the nth queued message, from 1; alone, the oldest ten").argParser(
        numberFrom(0, 1e6),
      ),
    )
    .option("--endpoint <url>", "the server's address")
    .addHelpText("after", epilogue)
    .showHelpAfterError("Run bifrost --help for the flags.")
    .configureOutput({
      writeOut: (text) => terminal.out(text.trimEnd()),
      writeErr: (text) => terminal.warn(text.trimEnd()),
    })
    .exitOverride();
}
