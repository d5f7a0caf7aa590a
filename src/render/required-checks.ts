import type { UnmetCheck, Verdict } from "../protocol/gate/verdict.ts";
import type { Explanation } from "./context.ts";
import type { Formatter } from "./formatter.ts";

/** One line for each check that keeps D from being signed. */
export function unmetCheckLines(verdict: Verdict | undefined, format: Formatter): string[] {
  const shown = (verdict?.unmetChecks ?? []).slice(0, 10).map((check) => unmetCheckWords(check, format));
  return shown.map(({ cause, next }) => format.sentences(cause, next));
}

/** Only a check that is running turns green by itself, so every other state names what somebody must do. */
export function unmetCheckWords({ check, state }: UnmetCheck, { say, code }: Formatter): Explanation {
  const name = code(check);
  switch (state) {
    case "pending":
      return {
        cause: say(`必需检查 ${name} 还在运行。`, `The required check ${name} is still running.`),
        next: say(`等 ${name} 通过。`, `Wait for ${name} to succeed.`),
      };
    case "missing":
      return {
        cause: say(
          `必需检查 ${name} 还没有在这个提交上报告。`,
          `The required check ${name} has not reported on this commit.`,
        ),
        next: say(
          `在这个提交上运行 ${name}；没有叫这个名字的检查，就改正名册里的 ${code("requireChecks")}。`,
          `Run ${name} on this commit; if no check has that name, correct ${code("requireChecks")} in the roster.`,
        ),
      };
    case "failed":
      return {
        cause: say(`必需检查 ${name} 失败了。`, `The required check ${name} failed.`),
        next: say(`排除原因，再重新运行 ${name}。`, `Mend the cause and run ${name} again.`),
      };
    case "skipped":
      return {
        cause: say(
          `必需检查 ${name} 被跳过了，跳过不算通过。`,
          `The required check ${name} was skipped, which is not a success.`,
        ),
        next: say(
          `在这个提交上运行 ${name}；如果是任务的 ${code("if")} 条件跳过了它，先改条件。`,
          `Run ${name} on this commit; if its job's ${code("if")} condition skipped it, change that first.`,
        ),
      };
    case "untrusted":
      return {
        cause: say(
          `必需检查 ${name} 的成功状态是 agent 的账号发的，不算数。`,
          `The required check ${name} has a status from an agent's account, which does not count.`,
        ),
        next: say(
          `让 CI 用它自己的账号运行并报告 ${name}。`,
          `Have the CI system run ${name} and report it from its own account.`,
        ),
      };
    case "forbidden":
      return {
        cause: say(
          `App 无权读取提交状态，无法确认必需检查 ${name}。`,
          `The App may not read commit statuses, so it can't confirm the required check ${name}.`,
        ),
        next: say(
          `给 App 加上 Commit statuses 的读权限（${code("statuses: read")}），并在安装处接受新权限。`,
          `Grant the App the permission to read commit statuses (${code("statuses: read")}), and accept it on the installation.`,
        ),
      };
  }
}
