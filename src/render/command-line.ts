import type { Request, RequestOf, SimpleRequest } from "../protocol/model/requests.ts";
import { readListItem } from "../text/lists.ts";
import { oneLine } from "../text/markdown.ts";

type Options = Record<string, string | string[] | undefined>;

function quoted(text: string): string {
  return /^[\w./:=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function flags(options: Options): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    [value].flat().flatMap((each) => (each ? [`--${name} ${quoted(oneLine(each))}`] : [])),
  );
}

/** An entry that holds a separator is kept whole by backticks, in a comment and on the command line alike. */
export function wholeEntry(entry: string): string {
  return /[,，、;；]/.test(entry) ? `\`${entry}\`` : entry;
}

export function summaryText({ agreements, disagreements, judgement }: RequestOf<"summary">): string {
  const sections = Object.entries({ 一致的观点: agreements, 分歧点: disagreements, 我的综合判断: judgement });
  // Beside its title, a list's first item would no longer be one.
  const written = sections.map(([title, text]) => `${title}:${readListItem(text) ? "\n" : " "}${text}`);
  return ["【协作汇总】", ...written].join("\n");
}

/** Fails to compile for a command with custom arguments, which needs a case of its own. */
export function simpleFields(request: SimpleRequest): { kind: string; stage?: string; text?: string } {
  return request;
}

function wordsOf(request: Request, issue: string, repository?: string): string[] {
  const start = ["paidan", request.kind, issue];
  switch (request.kind) {
    case "dispatch": {
      const { agent, stage, task, expect, signer, backup } = request;
      const [input, output] = [request.inputs.map(wholeEntry), request.outputs.map(wholeEntry)];
      const [flow, after] = [request.flow === null ? "none" : request.flow, request.after];
      return [...start, ...flags({ agent, stage, flow, task, after, input, output, expect, signer, backup })];
    }
    case "stage-block":
      return wordsOf({ kind: "sign", stage: request.stage, commit: request.evidence.commit }, issue);
    case "sign":
      return [...start, ...flags({ stage: request.stage, commit: request.commit, repository })];
    case "unlock":
      return [...start, ...flags({ stage: request.stage, path: request.path, reason: request.reason, repository })];
    case "reject":
      return [...start, ...flags({ to: request.to, reason: request.reason })];
    case "fail":
      return [...start, quoted(request.failure), ...flags({ reason: request.reason })];
    case "cancel":
      return ["paidan cancel", `${request.task ?? issue}`, ...flags({ reason: request.reason })];
    case "bifrost": {
      const { session, targets, lens, message, close, context } = request;
      const switches = [...(context === false ? ["--no-context"] : []), ...(close ? ["--close"] : [])];
      return ["bifrost", ...flags({ "session-id": session, target: targets.join(","), lens, message }), ...switches];
    }
    case "summary":
      return [
        "bifrost",
        ...flags({ "session-id": request.session ?? "<id>" }),
        "--message",
        quoted(summaryText(request)),
      ];
    case "help":
      return ["paidan --help"];
    default: {
      const { stage, text } = simpleFields(request);
      if (text === undefined) return [...start, ...flags({ stage })];
      return [...start, ...(text.startsWith("-") ? ["--"] : []), quoted(oneLine(text))];
    }
  }
}

/** The request as a shell command. `repository` is given where the number is a pull request's outside the hub. */
export function commandLine(request: Request, issue: number | undefined, repository?: string): string {
  return wordsOf(request, `${issue ?? "<issue>"}`, repository).join(" ");
}
