import { setTimeout as sleep } from "node:timers/promises";
import OpenAI, { APIError } from "openai";
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { Adapter, Ending, Host, Outcome, Problem, Run, Usage } from "./adapter.ts";
import { answerInText, answerSchema, firstIssue, parseJson, repeatsVerdict, withoutReasoning } from "./answer.ts";
import { variableProblems } from "./environment.ts";
import { brief, failure } from "./failures.ts";
import { promptWith } from "./instructions.ts";
import { collectReply, type Reply } from "./model-reply.ts";
import { describeTools, useTool } from "./model-tools.ts";
import type { SettingsOf } from "./settings.ts";
import { priced, tokenCount, withTokens } from "./usage.ts";

const defaultMaxTurns = 40;
const retryPausesMs = [500, 4000];

function resetOf(error: APIError): number | undefined {
  const after = error.headers?.get("retry-after") ?? "";
  const time = /^[\d.]+$/.test(after) ? Date.now() + Math.round(Number(after) * 1000) : Date.parse(after);
  return Number.isNaN(time) ? undefined : time;
}

/** The package says only "Connection error.", and keeps the reason among its causes. */
function rootCause(error: Error): string {
  return error.cause instanceof Error ? rootCause(error.cause) || error.message : error.message;
}

function isSpent(usage: Usage, { tokens = Infinity, usd = Infinity }: Run["budget"] = {}): boolean {
  return (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0) >= tokens || (usage.usd ?? 0) >= usd;
}

/** Any server of OpenAI's chat completions, with tools that can't leave the checkout. */
export function modelAdapter(settings: SettingsOf<"model">, host: Host): Adapter {
  const { model, apiKeyEnv, maxTurns = defaultMaxTurns } = settings;
  const keyProblems = variableProblems(host, "apiKeyEnv", apiKeyEnv === undefined ? [] : [apiKeyEnv]);
  const key = apiKeyEnv === undefined || keyProblems.length > 0 ? undefined : host.env[apiKeyEnv]?.trim();
  const server = new URL(settings.baseUrl).host;
  const client = new OpenAI({
    baseURL: settings.baseUrl.replace(/\/chat\/completions\/?$/, ""),
    // Left out, these would be taken from the runner's own OPENAI_ variables and sent to whatever server this is.
    apiKey: key ?? "none",
    organization: null,
    project: null,
    // The package would also wait out a 429, which must be reported at once.
    maxRetries: 0,
    logLevel: "off",
  });

  function failureOf(error: Error): Ending {
    const cause = `${server}: ${rootCause(error)}`;
    const known = error instanceof APIError ? { status: error.status, resetsAt: resetOf(error) } : {};
    // Some servers repeat the key that they refuse.
    return failure(key ? cause.replaceAll(key, "[redacted]") : cause, known);
  }

  async function ask(run: Run, messages: ChatCompletionMessageParam[], pauses = retryPausesMs): Promise<Reply> {
    try {
      const chunks = await client.chat.completions.create(
        { model, messages, tools: describeTools(run), stream: true, stream_options: { include_usage: true } },
        // The package never takes its listener off a signal, so each request gets one of its own.
        { signal: AbortSignal.any([run.signal]) },
      );
      return await collectReply(chunks, (text) => run.onOutput(text));
    } catch (error) {
      const [pause, ...later] = pauses;
      const mayPass = error instanceof APIError && (error.status ?? 500) >= 500;
      if (!mayPass || pause === undefined) throw error;
      await sleep(pause, undefined, { signal: run.signal });
      return ask(run, messages, later);
    }
  }

  /** Carries out a reply's calls, and adds their results to the messages. Gives the ending if the job is over. */
  async function act(run: Run, reply: Reply, messages: ChatCompletionMessageParam[]): Promise<Ending | undefined> {
    for (const { id, function: call } of reply.calls) {
      run.signal.throwIfAborted();
      let content: string;
      if (call.name !== "finish") content = await useTool(run, call.name, call.arguments);
      // An answer given beside other calls was given without their results.
      else if (reply.calls.length > 1) content = "Error: call finish by itself, after you have seen these results.";
      else {
        const answer = answerSchema.safeParse(parseJson(call.arguments));
        if (answer.success && !repeatsVerdict(call.arguments)) return { end: "finished", answer: answer.data };
        content = `Error: ${answer.success ? "give one verdict only" : firstIssue(answer.error)}`;
      }
      run.onOutput(`\n< ${brief(content.slice(0, 1000))}\n`);
      messages.push({ role: "tool", tool_call_id: id, content });
    }
    return reply.calls.length === 0 ? { end: "finished", answer: answerInText(reply.text, run) } : undefined;
  }

  async function converse(run: Run, onReply: (reply: Reply) => Usage): Promise<Ending> {
    const content = promptWith(run, "Use the tools for files. When you are done, call `finish` with this JSON object");
    const messages: ChatCompletionMessageParam[] = [{ role: "user", content }];
    for (let turn = 0; turn < maxTurns; turn++) {
      const reply = await ask(run, messages);
      const spent = onReply(reply);
      if (!["stop", "tool_calls"].includes(reply.finishReason ?? "")) {
        return {
          end: "failed",
          cause: brief(`The reply of ${model} was cut off (${reply.finishReason ?? "the stream ended"}).`),
        };
      }
      const reasoning = reply.reasoning ? { reasoning_content: reply.reasoning } : {};
      messages.push({
        role: "assistant",
        content: withoutReasoning(reply.text),
        tool_calls: reply.calls,
        ...reasoning,
      });
      const ending = await act(run, reply, messages);
      if (ending) return ending;
      if (isSpent(spent, run.budget))
        return { end: "failed", cause: "The budget was used up before the job was done." };
    }
    return {
      end: "failed",
      cause: `${model} was not done after ${maxTurns} turns. Raise maxTurns, or split the task.`,
    };
  }

  async function run(run: Run): Promise<Outcome> {
    let usage: Usage = { model };
    function count({ usage: counts }: Reply): Usage {
      if (counts)
        usage = withTokens(usage, tokenCount.parse(counts.prompt_tokens), tokenCount.parse(counts.completion_tokens));
      return priced(usage, settings.price);
    }
    const ending = await converse(run, count).catch(failureOf);
    return { ...ending, usage };
  }

  async function check(): Promise<Problem[]> {
    if (keyProblems.length > 0) return keyProblems;
    try {
      const { data } = await client.models.list({ timeout: 15_000 });
      const names = data.map(({ id }) => id);
      // Ollama lists `name:latest`, and Gemini `models/name`.
      if (names.some((name) => [model, `${model}:latest`, `models/${model}`].includes(name))) return [];
      return [
        {
          key: "model",
          message: brief(`${server} does not list ${model}. It lists: ${names.join(", ") || "nothing"}`),
        },
      ];
    } catch (error) {
      const ending = failureOf(error as Error);
      const cause = "cause" in ending ? ending.cause : "";
      return ending.end === "credential"
        ? [{ key: apiKeyEnv ? "apiKeyEnv" : "baseUrl", message: `${cause} Check the key that apiKeyEnv names.` }]
        : [
            {
              key: "baseUrl",
              message: `Can't list the models of ${cause} Check that it runs, and that baseUrl ends as its manual says, often in /v1.`,
            },
          ];
    }
  }

  return { program: "model", inspect: async () => keyProblems, check, run };
}
