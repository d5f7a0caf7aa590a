import type { Problem } from "../../protocol/problems.ts";
import type { Request } from "../../protocol/requests.ts";
import { stageNames } from "../../protocol/stages.ts";
import { commandFor, signedBy, usesCommandLine } from "../commands.ts";
import { rejectionMeant } from "../objections.ts";
import type { Pen } from "../pen.ts";
import { cleanCommand, describeProblem } from "../problems.ts";
import { blankDispatch } from "../template.ts";
import type { Advice, Scene } from "../view.ts";
import { presentSignature } from "./wording.ts";

const maxProblems = 20;

/** A request of the problem's kind. A wrong guess at what to unlock or cancel would destroy work, so that is left blank. */
function requestLike({ kind, code }: Problem, scene: Scene, pen: Pen): Request | undefined {
  const reason = pen.say("<原因>", "<why>");
  const blank = <Value>(zh: string, en: string): Value => pen.say(zh, en) as Value;
  switch (kind) {
    case "ack":
    case "withdraw":
    case "status":
      return { kind };
    case "sign":
      return presentSignature(scene);
    case "lock":
      return { kind, stage: scene.task?.current };
    case "reject": {
      const meant = rejectionMeant(scene, scene.speaker, pen);
      return code === "unknown-stage" ? { ...meant, to: blank("<工序>", "<stage>") } : meant;
    }
    case "unlock": {
      const locked = stageNames.some((stage) => scene.task?.stages[stage].attempt?.lock);
      return { kind, stage: locked ? blank("<工序>", "<stage>") : undefined, reason };
    }
    case "cancel":
      return { kind, task: code === "bad-arguments" ? blank("<任务号>", "<task>") : scene.task?.number, reason };
    case "fail":
      return { kind, failure: blank("<credential、content 或 other>", "<credential, content or other>"), reason };
    case "lesson":
      return { kind, text: pen.say("<经验>", "<text>") };
    case "bifrost":
      return {
        kind,
        session: pen.say("bifrost<主题>", "bifrost<Topic>"),
        targets: [],
        message: pen.say("<消息>", "<message>"),
      };
    case "dispatch":
      return usesCommandLine(scene, scene.speaker) ? blankDispatch(pen.language) : undefined;
    case "stage-block":
      return usesCommandLine(scene, scene.speaker) ? presentSignature(scene) : undefined;
    default:
      return undefined;
  }
}

function commandAfter(problem: Problem, scene: Scene, pen: Pen): string {
  const clean = cleanCommand(problem);
  // With no words of its own a command has nothing to keep, and may lack its reason or the D of `/sign D`.
  const hasWords = clean !== undefined && !/^\S+(?: as \S+)?$/.test(clean);
  if (hasWords && !usesCommandLine(scene, scene.speaker)) return signedBy(scene, scene.speaker, clean);
  const request = requestLike(problem, scene, pen);
  if (!request) return signedBy(scene, scene.speaker, describeProblem(problem, pen.language).next);
  return commandFor(scene, scene.speaker, {
    ...request,
    as: problem.code === "unknown-agent" ? "<agent>" : problem.as,
  });
}

/** The cause of each problem, the form that its command takes, and that command made ready to post. */
export function unreadableAdvice(all: Problem[], pen: Pen, scene: Scene): Advice {
  const { say, text, list, language } = pen;
  const problems = all.slice(0, maxProblems);
  const described = problems.map((problem) => describeProblem(problem, language));
  const forms = described.flatMap(({ next }) =>
    /^\/[^\n]*\[/.test(next) && !usesCommandLine(scene, scene.speaker) ? [next] : [],
  );
  // Outside a table, the escape that inline code gives a `|` would show.
  const usage = list([...new Set(forms)].map((form) => form.replaceAll("|", say("或", " or "))));
  return {
    cause: described.map(({ cause }) => text(cause)).join(" ") || say("读不懂这条评论。", "The comment can't be read."),
    step: usage ? say(`写法是 ${usage}。`, `The form is ${usage}.`) : undefined,
    command: [...new Set(problems.map((problem) => commandAfter(problem, scene, pen)))].join("\n\n") || "/help",
  };
}
