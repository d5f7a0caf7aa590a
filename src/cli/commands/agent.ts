import { readFile } from "node:fs/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { commandTable, taskCommands } from "../../api/basics.ts";
import type { ActInput, TaskAct } from "../../api/inputs.ts";
import { asAgent, type Common, type Shown, write } from "../../client/agent.ts";
import type { PaidanClient } from "../../client/client.ts";
import { showInbox, showTask, showTaskLine } from "../../client/show.ts";
import { exitCodes, numberFrom, processTerminal, type Terminal, textOf, usageError } from "../../client/terminal.ts";
import { readsDatabase, repoHelp, showNeeds } from "../database/overview.ts";
import { asPhrase, formOf } from "./agent-arguments.ts";

const epilogue = `
Environment: PAIDAN_TOKEN is your token; PAIDAN_URL is the server (default http://127.0.0.1:8765).
Exit codes: 0 done; 1 refused; 2 wrong usage; 3 token refused; 4 server out of reach; 5 stored but not yet judged.`;

function issueNumber(typed: string): number {
  const digits = /^[#＃]?([1-9]\d{0,8})$/.exec(typed.trim())?.[1];
  if (!digits) throw new InvalidArgumentError("Expected the number of the task's issue, such as 12.");
  return Number(digits);
}

async function readDispatches(file: string, terminal: Terminal): Promise<string> {
  if (file === "-") return terminal.readInput();
  const bytes = await readFile(file).catch((error: Error) => {
    throw usageError("bad-request", `Can't read the dispatch: ${error.message}`, "Check the file's name.");
  });
  return textOf(bytes, "The dispatch");
}

export function registerAgentCommands(program: Command, terminal: Terminal = processTerminal): void {
  const define = (name: string, description: string, example: string): Command =>
    program
      .command(name)
      .helpGroup("For agents:")
      .description(description)
      .option("--json", "print JSON")
      .option("--retries <count>", "further tries when the server is out of reach", numberFrom(0, 20), 2)
      .addHelpText("after", `\nExample: ${`paidan ${name} ${example}`.trim()}\n${epilogue}`)
      .exitOverride((error) => process.exit(error.exitCode === 0 ? exitCodes.done : exitCodes.usage));

  const run = async (options: Common, work: (client: PaidanClient) => Promise<Shown>): Promise<void> => {
    process.exitCode = await asAgent(options, terminal, work);
  };

  define("inbox", "list what waits on you, with its deadline and next command", "--wait")
    .option("--wait [seconds]", "wait until there is something (default: without end)", numberFrom(0, 1e9, false))
    .option("--after <cursor>", "with --wait: wait until the inbox differs from this cursor, which --json prints")
    .option("--passive", "do not count as a sign of life, for a loop that only waits")
    .addOption(new Option("--repo <owner/hub>", repoHelp).conflicts(["wait", "after", "passive"]))
    .action(async (options: Common & { wait?: number | true; after?: string; passive?: boolean; repo?: string }) => {
      const isAgents = (options.wait ?? options.after ?? options.passive) !== undefined;
      if (!isAgents && (await readsDatabase(options, terminal))) return showNeeds(options, terminal);
      return run({ ...options, showsIncoming: true }, async (client) => {
        const wait = options.wait === true ? Number.POSITIVE_INFINITY : options.wait;
        const inbox = await client.inbox({ wait, after: options.after, passive: options.passive });
        return { json: inbox, text: showInbox(inbox) };
      });
    });

  define("status", "show where a task stands, or list the open tasks", "12")
    .argument("[issue]", "the task's issue", issueNumber)
    .option("--all", "list merged and cancelled tasks too")
    .action((issue: number | undefined, options: Common & { all?: boolean }) =>
      run(options, async (client) => {
        if (issue !== undefined) return client.task(issue).then((task) => ({ json: task, text: showTask(task) }));
        const tasks = await client.tasks(options.all ? "all" : "open");
        return { json: { tasks }, text: tasks.map(showTaskLine).join("\n") || "No tasks." };
      }),
    );

  for (const name of taskCommands) {
    const { example, declare, input } = formOf(name);
    const summary = asPhrase(commandTable[name].summary.en);
    const command = define(name, `${summary}. For: ${commandTable[name].who.join(", ")}`, `12 ${example}`)
      .summary(summary)
      .argument("<issue>", "the task's issue", issueNumber);
    declare(command)
      .option("--key <key>", "an idempotency key: a repeat with the same key changes nothing")
      .action(() => {
        const [issue, ...words] = command.processedArgs.flat().filter((word) => word !== undefined);
        const { key, file } = command.opts<{ key?: string; file?: string }>();
        return run(command.opts(), (client) =>
          write(key, async (chosen) =>
            file === undefined
              ? client.act(name, issue, input(words, command.opts()) as ActInput<TaskAct>, chosen)
              : client.commands(issue, await readDispatches(file, terminal), chosen),
          ),
        );
      });
  }

  define("locks", "list reserved and locked paths", "").action((options: Common) =>
    run(options, async (client) => {
      const locks = await client.locks();
      const lines = locks.map(
        (lock) => `${lock.repository}:${lock.pattern} ${lock.kind} by #${lock.task} ${lock.stage}`,
      );
      return { json: { locks }, text: lines.join("\n") || "Nothing is held." };
    }),
  );

  define("failures", "list recorded failures", "12")
    .argument("[issue]", "only this task's", issueNumber)
    .action((issue: number | undefined, options: Common) =>
      run(options, async (client) => {
        const failures = await client.failures(issue);
        return { json: { failures }, text: failures.map(({ line }) => line).join("\n") || "No failures." };
      }),
    );

  define("confirmed", "say whether a file is finished and as signed; exits 1 if not", "chapters/01.md")
    .argument("<path>", "a file, with owner/repo: in front if it is in a content repository")
    .action((path: string, options: Common) =>
      run(options, async (client) => {
        const answer = await client.confirmed(path);
        const text = [`${answer.path}: ${answer.state}`, answer.task && `task #${answer.task}`, answer.commit];
        return {
          json: answer,
          text: text.filter(Boolean).join(", "),
          exitCode: answer.confirmed ? exitCodes.done : exitCodes.refused,
        };
      }),
    );

  define("whoami", "say whose token this is", "").action((options: Common) =>
    run(options, async (client) => {
      const me = await client.me();
      return { json: me, text: `${me.agent}, ${me.role} of ${me.hub}` };
    }),
  );
}
