import type { Problem } from "../../protocol/model/problems.ts";
import type { Request } from "../../protocol/model/requests.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { commandFor, signedBy, usesCommandLine } from "../commands.ts";
import type { Advice, RenderContext } from "../context.ts";
import { blankDispatch } from "../dispatch-template.ts";
import type { Formatter } from "../formatter.ts";
import { rejectionMeant } from "../objections.ts";
import { cleanCommand, describeProblem } from "../problems.ts";
import { presentSignature } from "./wording.ts";

const maxProblems = 20;

/** A request of the problem's kind. A wrong guess at what to unlock or cancel would destroy work, so that is left blank. */
function requestLike({ kind, code }: Problem, context: RenderContext, format: Formatter): Request | undefined {
  const reason = format.why;
  const blank = <Value>(zh: string, en: string): Value => format.say(zh, en) as Value;
  switch (kind) {
    case "ack":
    case "withdraw":
    case "status":
      return { kind };
    case "sign":
      return presentSignature(context);
    case "lock":
      return { kind, stage: context.task?.current };
    case "reject": {
      const meant = rejectionMeant(context, context.speaker, format);
      return code === "unknown-stage" ? { ...meant, to: blank("<工序>", "<stage>") } : meant;
    }
    case "unlock": {
      const locked = stageNames.some((stage) => context.task?.stages[stage].attempt?.lock);
      return { kind, stage: locked ? blank("<工序>", "<stage>") : undefined, reason };
    }
    case "cancel":
      return { kind, task: code === "bad-arguments" ? blank("<任务号>", "<task>") : context.task?.number, reason };
    case "fail":
      return { kind, failure: blank("<credential、content 或 other>", "<credential, content or other>"), reason };
    case "lesson":
      return { kind, text: format.say("<经验>", "<text>") };
    case "bifrost":
      return {
        kind,
        session: format.say("bifrost<主题>", "bifrost<Topic>"),
        targets: [],
        message: format.say("<消息>", "<message>"),
      };
    case "dispatch":
      return usesCommandLine(context, context.speaker) ? blankDispatch(format.language) : undefined;
    case "stage-block":
      return usesCommandLine(context, context.speaker) ? presentSignature(context) : undefined;
    default:
      return undefined;
  }
}

function commandAfter(problem: Problem, context: RenderContext, format: Formatter): string {
  const clean = cleanCommand(problem);
  // With no words of its own a command has nothing to keep, and may lack its reason or the D of `/sign D`.
  const hasWords = clean !== undefined && !/^\S+(?: as \S+)?$/.test(clean);
  if (hasWords && !usesCommandLine(context, context.speaker)) return signedBy(context, context.speaker, clean);
  const request = requestLike(problem, context, format);
  if (!request) return signedBy(context, context.speaker, describeProblem(problem, format.language).next);
  return commandFor(context, context.speaker, {
    ...request,
    as: problem.code === "unknown-agent" ? "<agent>" : problem.as,
  });
}

/** The cause of each problem, the form that its command takes, and that command made ready to post. */
export function unreadableAdvice(all: Problem[], format: Formatter, context: RenderContext): Advice {
  const { say, text, list, language } = format;
  const problems = all.slice(0, maxProblems);
  const described = problems.map((problem) => describeProblem(problem, language));
  const forms = described.flatMap(({ next }) =>
    /^\/[^\n]*\[/.test(next) && !usesCommandLine(context, context.speaker) ? [next] : [],
  );
  // Outside a table, the escape that inline code gives a `|` would show.
  const usage = list([...new Set(forms)].map((form) => form.replaceAll("|", say("或", " or "))));
  return {
    cause:
      format.sentences(...described.map(({ cause }) => text(cause))) ||
      say("读不懂这条评论。", "The comment can't be read."),
    step: usage ? say(`写法是 ${usage}。`, `The form is ${usage}.`) : undefined,
    command: [...new Set(problems.map((problem) => commandAfter(problem, context, format)))].join("\n\n") || "/help",
  };
}
