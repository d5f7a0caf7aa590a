import { readFile } from "node:fs/promises";
import { buffer as readStream } from "node:stream/consumers";
import type { Command } from "commander";
import type { Request } from "../../protocol/model/requests.ts";

function indented(text: string): string {
  return text.replaceAll("\n", "\n    ");
}

function showRequest({ kind, ...fields }: Request): string {
  const lines = Object.entries(fields).map(
    ([name, value]) => `  ${name}: ${typeof value === "string" ? indented(value) : JSON.stringify(value)}`,
  );
  return [kind, ...lines].join("\n");
}

async function parse(file: string | undefined, options: { json?: boolean }, command: Command): Promise<void> {
  const reading = file === undefined || file === "-" ? readStream(process.stdin) : readFile(file);
  const bytes = await reading.catch((error: Error) =>
    command.error(`Can't read the comment: ${error.message}`, { exitCode: 2 }),
  );
  const [{ decodeText }, { readComment }, { describeProblem }] = await Promise.all([
    import("../../text/decode.ts"),
    import("../../syntax/comment.ts"),
    import("../../render/problems.ts"),
  ]);
  const text = decodeText(bytes);
  if (text === undefined) {
    command.error("The comment is not UTF-8 text: it has another encoding, or is binary. Save it as UTF-8.", {
      exitCode: 2,
    });
  }
  const { requests, problems: found } = await readComment(text);
  const problems = found.map((problem) => {
    const { cause, next } = describeProblem(problem, "en");
    return { ...problem, message: cause, next };
  });
  const readable = [
    ...requests.map(showRequest),
    ...problems.map(({ code, message, next }) => `problem ${code}: ${message}\n  Write:\n    ${indented(next)}`),
  ];
  console.log(options.json ? JSON.stringify({ requests, problems }) : readable.join("\n\n") || "No commands.");
  if (problems.length > 0) process.exitCode = 1;
}

export function registerParse(program: Command): void {
  program
    .command("parse")
    .description("show how a comment would be read, without posting it")
    .argument("[file]", "the comment's text (default: standard input)")
    .option("--json", "print the requests and problems as JSON")
    .action(parse);
}
