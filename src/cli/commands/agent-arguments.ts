import type { Command } from "commander";
import { type CommandTaking, commandTable, reportedFailureKinds, type TaskCommand, takes } from "../../api/basics.ts";

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

type Flags = Record<string, string | string[] | undefined>;

/** How a command's arguments are typed in a shell. */
interface Form {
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

const customForms: Record<Extract<TaskCommand, CommandTaking<"custom">>, Form> = {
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
        .option("--flow <flow>", "a flow of the roster, which gives the signer and the later stages")
        .option("--after <issues>", "tasks that must be merged first; may be repeated", collect)
        .option("--file <file>", "instead of the above: dispatches written as for a comment; - reads standard input"),
    input: (_, { agent, task, input, output, expect, signer, stage, backup, flow, after }) => ({
      agent,
      task,
      inputs: input,
      outputs: output,
      expect,
      signer,
      stage,
      backup,
      flow,
      after: after && [after].flat().flatMap((typed) => typed.split(/[\s,，、]+/).filter(Boolean)),
    }),
  },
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
  reject: {
    example: '--to A "The ending contradicts the outline"',
    declare: (command) =>
      withReason(command).option("--to <stage>", "where it goes back to (default: the stage before)"),
    input: (words, flags) => ({ to: flags.to, reason: reasonIn(words, flags) }),
  },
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
};

/** A sentence of the table, in the style of the command line's help. */
export function asPhrase(sentence: string): string {
  return sentence.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, "");
}

export function formOf(name: TaskCommand): Form {
  if (takes(name, "custom")) return customForms[name];
  const argument = commandTable[name].takes;
  switch (argument.type) {
    case "nothing":
      return { example: "", declare: (command) => command, input: () => ({}) };
    case "stage":
      return {
        example: argument.example,
        declare: (command) =>
          command.argument("[stage]", "A, B, C or D").option("--stage <stage>", "the stage, as a flag"),
        input: ([first], { stage }) => ({ stage: first ?? stage }),
      };
    case "text":
      return {
        example: `"${argument.example}"`,
        declare: (command) => command.argument("<text...>", asPhrase(argument.description)),
        input: (words) => ({ text: words.join(" ") }),
      };
  }
}
