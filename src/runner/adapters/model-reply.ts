import type { ChatCompletionChunk, ChatCompletionMessageFunctionToolCall } from "openai/resources/chat/completions";

const maxReplyLength = 4_000_000;

export interface Reply {
  text: string;
  /** DeepSeek refuses a tool loop in which this is not sent back. */
  reasoning: string;
  calls: ChatCompletionMessageFunctionToolCall[];
  finishReason?: string;
  usage?: ChatCompletionChunk["usage"];
}

/** Puts a streamed reply together. The package's own helper would keep only the last piece of the reasoning. */
export async function collectReply(
  chunks: AsyncIterable<ChatCompletionChunk>,
  onText: (text: string) => void,
): Promise<Reply> {
  const reply: Reply = { text: "", reasoning: "", calls: [] };
  const openCalls = new Map<number, ChatCompletionMessageFunctionToolCall>();
  let length = 0;
  function take(piece: string | null | undefined): string {
    if (!piece) return "";
    length += piece.length;
    if (length > maxReplyLength) throw new Error("The model's reply is longer than 4 million characters.");
    onText(piece);
    return piece;
  }
  for await (const chunk of chunks) {
    reply.usage = chunk.usage ?? reply.usage;
    const choice = chunk.choices?.[0];
    const delta: ChatCompletionChunk.Choice.Delta & { reasoning_content?: string } = choice?.delta ?? {};
    reply.finishReason = choice?.finish_reason ?? reply.finishReason;
    reply.reasoning += take(delta.reasoning_content);
    reply.text += take(delta.content);
    for (const { index, id, type: _, function: part, ...serversOwn } of delta.tool_calls ?? []) {
      let call = openCalls.get(index);
      // Some servers give every call the same index.
      if (call === undefined || (id && id !== call.id)) {
        take("\n> ");
        call = {
          ...serversOwn,
          id: id || `call_${reply.calls.length}`,
          type: "function",
          function: { name: "", arguments: "" },
        };
        openCalls.set(index, call);
        reply.calls.push(call);
      }
      call.function.name ||= take(part?.name);
      call.function.arguments += take(part?.arguments);
    }
  }
  return reply;
}
