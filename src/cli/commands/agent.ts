import { readFile } from "node:fs/promises";
import { type Command, InvalidArgumentError } from "commander";
import { commandTable, reportedFailureKinds } from "../../api/basics.ts";
import type { ActInput, TaskAct } from "../../api/inputs.ts";
import { asAgent, type Common, type Shown, write } from "../../client/agent.ts";
import type { PaidanClient } from "../../client/client.ts";
import { showInbox, showTask, showTaskLine } from "../../client/show.ts";
import { exitCodes, numberFrom, processTerminal, type Terminal, textOf, usageError } from "../../client/terminal.ts";

const epilogue = `
Environment: PAIDAN_TOKEN is your token; PAIDAN_URL is the server (default http://127.0.0.1:8765).
Exit codes: 0 done; 1 refused; 2 wrong usage; 3 token refused; 4 server out of reach; 5 stored but not yet judged.`;

function issueNumber(typed: string): number {
  const digits = /^[#＃]?([1-9]\d{0,8})$/.exec(typed.trim())?.[1];
  if (!digits) throw new InvalidArgumentError("Expected the number of the task's issue, such as 12.");
  return Number(digits);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

type Flags = Record<string, string | string[] | undefined>;

interface ActForm {
  example: string;
  declare(command: Command): Command;
  /** The server checks the result, so that there is one set of messages. */
  input(words: string[], flags: Flags): object;
}

function reasonIn(words: string[], flags: Flags): string {
  return [...words, flags.reason ?? ""].join(" ").trim();
}

function withReason(command: Command): Command {
  return command.argument("[reason...]", "why").option("--reason <text>", "the reason, as a flag");
}

const repositoryHelp = "the content repository, when <issue> is a pull request there";

const forms: Record<TaskAct, ActForm> = {
  dispatch: {
    example:
      '--agent writer --task "Draft chapter one" --output chapters/01.md --expect "800-1200 字" --signer checker',
    declare: (command) =>
      command
        .option("--agent <agent>", "the stage's owner")
        .option("--task <text>", "what to do")
        .option("--input <paths>", "paths, commits or text; may be repeated", collect)
        .option("--output <paths>", "files, folders or globs; may be repeated", collect)
        .option("--expect <text>", "what the result must be")
        .option("--signer <agent>", "who accepts the work")
        .option("--stage <stage>", "A, B or C (default: the first with no dispatch)")
        .option("--backup <agent>", "takes over if the owner stays silent")
        .option("--file <file>", "instead of the above: dispatches written as for a comment; - reads standard input"),
    input: (_, { agent, task, input, output, expect, signer, stage, backup }) => ({
      agent,
      task,
      inputs: input,
      outputs: output,
      expect,
      signer,
      stage,
      backup,
    }),
  },
  ack: { example: "", declare: (command) => command, input: () => ({}) },
  sign: {
    example: "A 3f2c1ab",
    declare: (command) =>
      command
        .argument("[stage]", "A, B, C or D")
        .argument("[commit]", "the commit that you read")
        .option("--stage <stage>", "the stage, as a flag")
        .option("--commit <commit>", "the commit, as a flag")
        .option("--repository <owner/name>", repositoryHelp),
    input: ([first, second], { stage, commit, repository }) =>
      second === undefined && /^[\da-f]{7,}$/i.test(first ?? "")
        ? { stage, commit: first, repository }
        : { stage: first ?? stage, commit: second ?? commit, repository },
  },
  lock: {
    example: "A",
    declare: (command) => command.argument("[stage]", "A, B, C or D").option("--stage <stage>", "the stage, as a flag"),
    input: ([first], { stage }) => ({ stage: first ?? stage }),
  },
  reject: {
    example: '--to A "The ending contradicts the outline"',
    declare: (command) =>
      withReason(command).option("--to <stage>", "where it goes back to (default: the stage before)"),
    input: (words, flags) => ({ to: flags.to, reason: reasonIn(words, flags) }),
  },
  withdraw: { example: "", declare: (command) => command, input: () => ({}) },
  fail: {
    example: 'credential "My deploy key has expired"',
    declare: (command) => withReason(command.argument("<kind>", reportedFailureKinds.join(", "))),
    input: ([failure, ...words], flags) => ({ failure: failure?.toLowerCase(), reason: reasonIn(words, flags) }),
  },
  unlock: {
    example: '--stage A "A name is misspelt"',
    declare: (command) =>
      withReason(command)
        .option("--stage <stage>", "the stage to reopen (default: the last one locked)")
        .option("--path <path>", "reopen the stage that locked this path")
        .option("--repository <owner/name>", repositoryHelp),
    input: ([first = "", ...rest], { stage, path, repository, ...flags }) => {
      // As in a comment, the stage or the path may come first.
      if (!stage && /^(?:[A-D]|[a-d]-(?:draft|refine|audit|sign))$/i.test(first) && first !== "a") {
        return { stage: first, path, repository, reason: reasonIn(rest, flags) };
      }
      if (!path && /^\S*(?:[/*]\S*|\.[a-z]\w*)$/i.test(first))
        return { stage, path: first, repository, reason: reasonIn(rest, flags) };
      return { stage, path, repository, reason: reasonIn([first, ...rest], flags) };
    },
  },
  cancel: {
    example: '"The chapter was cut"',
    declare: withReason,
    input: (words, flags) => ({ reason: reasonIn(words, flags) }),
  },
  lesson: {
    example: '"Read the glossary before drafting"',
    declare: (command) => command.argument("<text...>", "what the next agent should know"),
    input: (words) => ({ text: words.join(" ") }),
  },
};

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
    .action((options: Common & { wait?: number | true; after?: string }) =>
      run({ ...options, showsIncoming: true }, async (client) => {
        const wait = options.wait === true ? Number.POSITIVE_INFINITY : options.wait;
        const inbox = await client.inbox({ wait, after: options.after });
        return { json: inbox, text: showInbox(inbox) };
      }),
    );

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

  for (const act of Object.keys(forms) as TaskAct[]) {
    const { example, declare, input } = forms[act];
    const summary = commandTable[act].summary.en.replace(/^./, (first) => first.toLowerCase());
    const command = define(act, `${summary}. For: ${commandTable[act].who.join(", ")}`, `12 ${example}`)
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
              ? client.act(act, issue, input(words, command.opts()) as ActInput<TaskAct>, chosen)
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
