import { rosterPath, sameName } from "../../protocol/roster.ts";
import { withSpeaker } from "../commands.ts";
import { describeProblem } from "../problems.ts";
import { faultSentence } from "../reasons.ts";
import { dispatchTemplate } from "../template.ts";
import { presentTurn, type Wordings } from "./wording.ts";

const minimalRoster = `agents:
  lead: { role: controller, github: <login> }
  writer: { role: worker, github: <login> }
  checker: { role: verifier, github: <login> }`;

export const workspaceWordings: Wordings<
  "unreadable" | "edited-comment" | "no-roster" | "roster-broken" | "needs-restore"
> = {
  unreadable: ({ problems }, { say, text, language }) => {
    const described = problems.slice(0, 20).map((problem) => describeProblem(problem, language));
    return {
      cause:
        described.map(({ cause }) => text(cause)).join(" ") || say("读不懂这条评论。", "The comment can't be read."),
      command: [...new Set(described.map(({ next }) => next))].join("\n\n") || "/help",
    };
  },
  "edited-comment": (_, { say }) => ({
    cause: say("编辑过的评论里的命令不会执行。", "Commands in an edited comment are not carried out."),
    step: say("把命令发成一条新评论。", "Post the command in a new comment."),
  }),
  "no-roster": (_, { say, code }) => ({
    cause: say("这个仓库还没有名册。", "This repository has no roster yet."),
    step: say(
      `把下面的内容存为默认分支上的 ${code(rosterPath)}，填好账号，再派一次单。`,
      `Save this as ${code(rosterPath)} on the default branch, fill in the logins, then dispatch again.`,
    ),
    command: minimalRoster,
  }),
  "roster-broken": ({ fault }, pen) => ({
    cause: faultSentence(fault, pen),
    step: pen.say("在默认分支上修好名册，再重发命令。", "Mend it on the default branch, then post the command again."),
  }),
  "needs-restore": (_, { say }, { workspace }) => ({
    cause: say("仓库里有账本，数据库里却没有。", "The hub holds a ledger that the database lacks."),
    step: say("请求已保留，运维者恢复后会执行。", "The request is kept until the operator has restored it."),
    command: `paidan restore --repo ${workspace.hub.name}`,
  }),
};

export const speakerWordings: Wordings<
  | "not-on-roster"
  | "unknown-agent"
  | "not-your-agent"
  | "say-who"
  | "token-required"
  | "asserted-refused"
  | "not-allowed"
  | "replaced"
> = {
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
  "unknown-agent": ({ agent }, { say, code, list }, { workspace }) => {
    const known = list(Object.keys(workspace.roster?.agents ?? {}));
    return {
      cause: say(`名册里没有 ${code(agent)}。`, `${code(agent)} is not on the roster.`),
      step: say(`改用名册里的 id 重发：${known}`, `Post it again with an id from the roster: ${known}`),
    };
  },
  "not-your-agent": ({ agent }, { say, code }) => ({
    cause: say(`这个账号或令牌不能代表 ${code(agent)}。`, `This account or token can't speak for ${code(agent)}.`),
    step: say(
      "去掉 as 重发，或改用它自己的账号或令牌。",
      'Post it again without "as", or use that agent\'s own account or token.',
    ),
  }),
  "say-who": ({ command, candidates }, { say, list }, scene) => {
    const [only, another] = candidates;
    const typed =
      command === "/dispatch" ? dispatchTemplate(scene) : command === "/bifrost" ? `${command} <…>` : command;
    return {
      cause: say("无法确定这个账号此刻代表谁。", "It is not clear whom this account speaks for."),
      step: say(
        `重发命令，用 as 写明身份：${list(candidates)}。`,
        `Repeat the command with "as" and your id: ${list(candidates)}.`,
      ),
      command: withSpeaker(typed, only && !another && !only.includes("*") ? only : "<agent>"),
    };
  },
  "token-required": ({ agent, act }, { say, code }, { task }) => ({
    cause: say(
      `${code(agent)} 有自己的 API 令牌，共用账号不能代它发言。`,
      `${code(agent)} has its own API token, so a shared account can't speak for it.`,
    ),
    step: say(
      `把令牌放进 ${code("PAIDAN_TOKEN")}，改用命令行。`,
      `Set ${code("PAIDAN_TOKEN")} and use the command line.`,
    ),
    command:
      act === "bifrost"
        ? "bifrost --session-id <id> --message <message>"
        : `paidan ${act} ${task?.number ?? "<issue>"}`,
  }),
  "asserted-refused": ({ agent }, { say, code }, { workspace }) => ({
    cause: say("名册不接受共用账号的签字。", "The roster refuses signatures from a shared account."),
    step: say(
      `请运维者给 ${code(agent)} 发令牌，再用 ${code("paidan sign")} 签字。`,
      `Have the operator give ${code(agent)} a token, then sign with ${code("paidan sign")}.`,
    ),
    command: `paidan token create ${agent} --repo ${workspace.hub.name}`,
  }),
  "not-allowed": ({ act, agent, allowed }, pen, scene) => {
    const { say, code, list } = pen;
    const cause = say(`${code(agent)} 在这里无权执行 ${act}。`, `${code(agent)} may not ${act} here.`);
    if (allowed.length === 0) return { cause, ...presentTurn(scene, pen) };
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
};
