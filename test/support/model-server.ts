import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** What the scripted model says in one reply. */
export interface Say {
  text?: string;
  reasoning?: string;
  /** A text as `input` is sent as it is, sound JSON or not. */
  calls?: { name: string; input: object | string }[];
  finishReason?: string | null;
}
export type Step = Say | { status: number; message: string; headers?: Record<string, string> } | { hang: true };

/** Every reply costs the same, so that a test can work out the totals. */
export const tokensPerReply = { input: 100, output: 10 };

type Event = [name: string | undefined, data: object | string];
const jsonOf = (input: object | string) => (typeof input === "string" ? input : JSON.stringify(input));
const halves = (text = "") => [text.slice(0, text.length / 2), text.slice(text.length / 2)].filter(Boolean);

function chatCompletion({ text, reasoning, calls = [], finishReason }: Say, id: string, model: string): Event[] {
  const chunk = (rest: object): Event => [
    undefined,
    { id, object: "chat.completion.chunk", created: 0, model, ...rest },
  ];
  const delta = (part: object, finish_reason: string | null = null) =>
    chunk({ choices: [{ index: 0, delta: part, finish_reason }] });
  const { input, output } = tokensPerReply;
  return [
    delta({ role: "assistant" }),
    ...halves(reasoning).map((piece) => delta({ reasoning_content: piece })),
    ...halves(text).map((content) => delta({ content })),
    ...calls.flatMap(({ name, input }, index) => [
      delta({
        tool_calls: [{ index, id: `call_${id}_${index}`, type: "function", function: { name, arguments: "" } }],
      }),
      ...halves(jsonOf(input)).map((piece) => delta({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    delta({}, finishReason === undefined ? (calls.length > 0 ? "tool_calls" : "stop") : finishReason),
    chunk({ choices: [], usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output } }),
    [undefined, "[DONE]"],
  ];
}

const typed = (type: string, rest: object = {}): Event => [type, { type, ...rest }];

function anthropicMessage({ text, calls = [] }: Say, id: string, model: string): Event[] {
  const blocks = [
    ...(text ? [{ start: { type: "text", text: "" }, delta: { type: "text_delta", text } }] : []),
    ...calls.map(({ name, input }, index) => ({
      start: { type: "tool_use", id: `toolu_${id}_${index}`, name, input: {} },
      delta: { type: "input_json_delta", partial_json: jsonOf(input) },
    })),
  ];
  const usage = { input_tokens: tokensPerReply.input, output_tokens: 1 };
  return [
    typed("message_start", {
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    }),
    ...blocks.flatMap(({ start, delta }, index) => [
      typed("content_block_start", { index, content_block: start }),
      typed("content_block_delta", { index, delta }),
      typed("content_block_stop", { index }),
    ]),
    typed("message_delta", {
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" },
      usage: { output_tokens: tokensPerReply.output },
    }),
    typed("message_stop"),
  ];
}

function openAiResponse({ text, calls = [] }: Say, id: string): Event[] {
  const items = [
    ...(text
      ? [{ type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] }]
      : []),
    ...calls.map(({ name, input }, index) => ({
      type: "function_call",
      call_id: `call_${id}_${index}`,
      name,
      arguments: jsonOf(input),
    })),
  ];
  const { input, output } = tokensPerReply;
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  return [
    typed("response.created", { response: { id: `resp_${id}` } }),
    ...items.map((item, output_index) => typed("response.output_item.done", { output_index, item })),
    typed("response.completed", { response: { id: `resp_${id}`, usage } }),
  ];
}

const formats = new Map([
  ["/v1/chat/completions", chatCompletion],
  ["/v1/messages", anthropicMessage],
  ["/v1/responses", openAiResponse],
]);

/**
 * A model server on loopback that streams the given replies in order, in the format that each request's path asks for.
 * The last step repeats. With a `key`, it refuses any other.
 */
export async function modelServer(steps: Step[], key?: string) {
  // biome-ignore lint/suspicious/noExplicitAny: a request's body is whatever the program sent
  const requests: { headers: Record<string, unknown>; body: any }[] = [];
  const server = createServer(async (request, response) => {
    const body = await readBody(request).catch(() => "{}");
    const [path = ""] = (request.url ?? "").split("?");
    const json = (status: number, data: object, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(data));
    const refuse = (status: number, message: string, headers?: object) => {
      const type = { 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error";
      return json(status, { type: "error", error: { type, message } }, headers);
    };
    const given = request.headers["x-api-key"] ?? request.headers.authorization?.replace("Bearer ", "");
    if (key !== undefined && given !== key) return refuse(401, `Incorrect API key provided: ${given}`);
    if (path === "/v1/models") return json(200, { object: "list", data: [{ id: "scripted", object: "model" }] });
    const format = formats.get(path);
    if (format === undefined || request.method !== "POST") return refuse(404, `No route ${path}`);

    const step = steps[Math.min(requests.length, steps.length - 1)] ?? {};
    const parsed = JSON.parse(body);
    requests.push({ headers: request.headers, body: parsed });
    if ("status" in step) return refuse(step.status, step.message, step.headers);
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    if ("hang" in step) return undefined;
    const events = format(step, `${requests.length}`, parsed.model);
    return response.end(
      events.map(([name, data]) => `${name ? `event: ${name}\n` : ""}data: ${jsonOf(data)}\n\n`).join(""),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
