import type { CommandName } from "../../protocol/commands/table.ts";
import { checkRight } from "../../protocol/identity/rights.ts";
import { isPattern, rosterPath, sameName } from "../../protocol/identity/roster.ts";
import { ownerOf } from "../../protocol/model/task.ts";
import { anyAgent, commandLineIn, requestText, signedBy, withSpeaker } from "../commands.ts";
import type { RenderContext } from "../context.ts";
import { blankDispatch } from "../dispatch-template.ts";
import { faultSentence } from "../reasons.ts";
import { unreadableAdvice } from "./unreadable.ts";
import { presentSignature, presentTurn, refusedIn, sentAgain, type Wordings } from "./wording.ts";

const minimalRoster = `agents:
  lead: { role: controller, github: <login> }
  writer: { role: worker, github: <login> }
  checker: { role: verifier, github: <login> }`;

/** Those who may give the command. The owner stays on the list for a lock, so that it is not led to write as the signer. */
function entitledAmong(candidates: string[], command: string, { workspace, task }: RenderContext): string[] {
  const name = command.slice(1).split(" ")[0] as CommandName;
  const owner = name === "lock" ? task && ownerOf(task, task.current) : undefined;
  const entitled = candidates.filter(
    (agent) => sameName(agent, owner) || !checkRight(name, { agent, strength: "account" }, workspace.roster, task),
  );
  return entitled.length > 0 ? entitled : candidates;
}

export const workspaceWordings = {
  unreadable: ({ problems }, format, context) => unreadableAdvice(problems, format, context),
  "edited-comment": ({ command }, { say }, context) =>
    command === undefined
      ? {
          cause: say(
            "这条评论被别人编辑过，或无法确认是谁编辑的，其中的命令不会执行。",
            "Somebody else edited this comment, or it is not known who did, so its commands are not carried out.",
          ),
          step: say("把命令发成一条新评论。", "Post the command in a new comment."),
        }
      : {
          cause: say("这个命令不能靠编辑评论发出。", "Editing a comment can't give this command."),
          step: say("把它发成一条新评论。", "Post it in a new comment."),
          command: sentAgain(context) ?? signedBy(context, context.speaker, command),
        },
  "no-roster": (_, { say, code }) => ({
    cause: say("这个仓库还没有名册。", "This repository has no roster yet."),
    step: say(
      `把下面的内容存为默认分支上的 ${code(rosterPath)}，填好账号，再派一次单。`,
      `Save this as ${code(rosterPath)} on the default branch, fill in the logins, then dispatch again.`,
    ),
    command: minimalRoster,
  }),
  "roster-broken": ({ fault }, format, context) => ({
    cause: faultSentence(fault, format),
    step: format.say(
      "在默认分支上修好名册，再重发命令。",
      "Mend it on the default branch, then post the command again.",
    ),
    command: sentAgain(context),
  }),
  "needs-restore": (_, { say }, { workspace }) => ({
    cause: say("仓库里有账本，数据库里却没有。", "The hub holds a ledger that the database lacks."),
    step: say("请求已保留，运维者恢复后会执行。", "The request is kept until the operator has restored it."),
    command: `paidan restore --repo ${workspace.hub.name}`,
  }),
} satisfies Partial<Wordings>;

export const speakerWordings = {
  "not-on-roster": ({ login }, { say, code }, { workspace }) => {
    const [name, file] = [code(login), code(rosterPath)];
    if (workspace.pins.some((pin) => sameName(pin.login, login))) {
      return {
        cause: say(
          `名册里的 ${name} 是此前使用这个名字的另一个账号。`,
          `The roster's ${name} is another account, which had this login before.`,
        ),
        step: say(
          `要接纳新账号，请维护者先把它从 ${file} 删掉，再用另一次提交加回。`,
          `To accept the new account, a maintainer takes the login off ${file}, then puts it back in a later commit.`,
        ),
      };
    }
    return {
      cause: say(`账号 ${name} 不在名册里。`, `The account ${name} is not on the roster.`),
      step: say(`请主控把它加进 ${file}。`, `Ask the controller to add it to ${file}.`),
    };
  },
  "unknown-agent": ({ agent }, { say, code, list }, context) => {
    const known = list(Object.keys(context.workspace.roster?.agents ?? {}));
    const blanked = <Name extends string | undefined>(name: Name): Name | string =>
      sameName(name, agent) ? "<agent>" : name;
    return {
      cause: say(`名册里没有 ${code(agent)}。`, `${code(agent)} is not on the roster.`),
      step: say(`改用名册里的 id 重发：${known}`, `Post it again with an id from the roster: ${known}`),
      command: sentAgain(context, (request) =>
        request.kind === "dispatch"
          ? {
              ...request,
              agent: blanked(request.agent),
              signer: blanked(request.signer),
              backup: blanked(request.backup),
              as: blanked(request.as),
            }
          : { ...request, as: blanked(request.as) },
      ),
    };
  },
  "not-your-agent": ({ agent }, { say, code }, context) => ({
    cause: say(`这个账号或令牌不能代表 ${code(agent)}。`, `This account or token can't speak for ${code(agent)}.`),
    step: say(
      "以你自己的身份重发，或改用它自己的账号或令牌。",
      "Post it again as yourself, or use that agent's own account or token.",
    ),
    command: sentAgain(context, (request) => ({ ...request, as: undefined })),
  }),
  "say-who": ({ command, candidates: all }, { say, list, language }, context) => {
    const candidates = entitledAmong(all, command, context);
    // Only the controller's dispatch is filled in on the strength of rights: any other command may be a repeat or a slip.
    const [only, another] = command === "/dispatch" ? candidates : all;
    const speaker = only && !another && !isPattern(only) ? only : anyAgent;
    const own = refusedIn(context).filter(
      ({ kind }) => command === `/${kind}` || (command === "/bifrost" && kind === "summary"),
    );
    const form =
      command === "/dispatch"
        ? requestText(blankDispatch(language), language)
        : command === "/bifrost"
          ? `${command} <…>`
          : command;
    const typed = own.length > 0 ? own.map((request) => requestText(request, language)) : [form];
    return {
      cause: say("无法确定这个账号此刻代表谁。", "It is not clear whom this account speaks for."),
      step: say(
        `重发命令，用 as 写明身份：${list(candidates)}。`,
        `Repeat the command with "as" and your id: ${list(candidates)}.`,
      ),
      command: typed.map((text) => withSpeaker(text, speaker)).join("\n\n"),
    };
  },
  "token-required": ({ agent, act }, { say, code }, context) => ({
    cause: say(
      `${code(agent)} 有自己的 API 令牌，共用账号不能代它发言。`,
      `${code(agent)} has its own API token, so a shared account can't speak for it.`,
    ),
    step: say(
      `把令牌放进 ${code("PAIDAN_TOKEN")}，改用命令行。`,
      `Set ${code("PAIDAN_TOKEN")} and use the command line.`,
    ),
    command:
      refusedIn(context)
        .map((request) => commandLineIn(context, request))
        .join("\n") ||
      (act === "bifrost"
        ? "bifrost --session-id <id> --message <message>"
        : `paidan ${act} ${context.task?.number ?? "<issue>"}`),
  }),
  "asserted-refused": ({ agent }, { say, code }, context) => {
    const sign = code(commandLineIn(context, presentSignature(context)));
    return {
      cause: say("名册不接受共用账号的签字。", "The roster refuses signatures from a shared account."),
      step: say(
        `请运维者用下面的命令给 ${code(agent)} 发令牌，再用 ${sign} 签字。`,
        `Have the operator give ${code(agent)} a token as below, then sign with ${sign}.`,
      ),
      command: `paidan token create ${agent} --repo ${context.workspace.hub.name}`,
    };
  },
  "not-allowed": ({ act, agent, allowed }, format, context) => {
    const { say, code, list } = format;
    const barred = say(`${code(agent)} 在这里无权执行 ${act}。`, `${code(agent)} may not ${act} here.`);
    const goesOn = say("任务不会因此停下，仍可能通过并合并。", "The task is not held, and can still pass and merge.");
    const cause = act === "reject" ? format.sentences(barred, goesOn) : barred;
    if (allowed.length === 0) return { cause, ...presentTurn(context, format) };
    return { cause, step: say(`请其中一位来做：${list(allowed)}。`, `Ask one of these to do it: ${list(allowed)}.`) };
  },
  replaced: ({ agent, owner }, { say, code }) => ({
    cause: say(
      `这道工序已从 ${code(agent)} 改派给 ${code(owner)}。`,
      `${code(owner)} has replaced ${code(agent)} on this stage.`,
    ),
    step: say(
      "停下这项工作；要接回来，请主控重新派单。",
      "Stop work on it; to take it back, ask the controller for a new dispatch.",
    ),
  }),
} satisfies Partial<Wordings>;
