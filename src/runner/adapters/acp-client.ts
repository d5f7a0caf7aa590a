import * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { Run, Usage } from "./adapter.ts";
import { locate, locateOutput, readText, writeText } from "./checkout-files.ts";
import { tokenCount, withTokens } from "./usage.ts";

const maxMessageLength = 1_000_000;
const maxRememberedCalls = 1000;

const withPath = z.array(z.object({ path: z.string().optional() })).nullish();
const toolCall = z.object({
  toolCallId: z.string(),
  kind: z.string().nullish(),
  locations: withPath,
  content: withPath,
});
const updateSchema = z.discriminatedUnion("sessionUpdate", [
  toolCall.extend({ sessionUpdate: z.literal(["tool_call", "tool_call_update"]), status: z.string().nullish() }),
  z.object({
    sessionUpdate: z.literal("agent_message_chunk"),
    content: z.object({ text: z.string().optional() }),
    // Qwen Code tells the tokens of each reply here. The protocol itself has no place for them.
    _meta: z.object({ usage: z.object({ inputTokens: tokenCount, outputTokens: tokenCount }).nullish() }).nullish(),
  }),
  z.object({
    sessionUpdate: z.literal("usage_update"),
    cost: z.object({ currency: z.literal("USD"), amount: z.number().nonnegative() }),
  }),
]);
const notification = z.object({ method: z.literal("session/update"), params: z.object({ update: updateSchema }) });

type Call = { kind?: string | null; paths: string[] };

function asRequestError(error: NodeJS.ErrnoException): never {
  throw error.code === "ENOENT"
    ? acp.RequestError.resourceNotFound(error.path)
    : new acp.RequestError(-32602, error.message);
}

/** The runner's side of one session: it answers the program's requests, and notes what the program says. */
export class AcpClient {
  /** What the program has said since its last call of a tool. */
  lastMessage = "";
  usage: Usage = {};
  readonly #run: Run;
  readonly #allowsCommands: boolean;
  /** A request for permission need not repeat what was announced of its call. */
  readonly #calls = new Map<string, Call>();

  constructor(run: Run, allowsCommands: boolean) {
    this.#run = run;
    this.#allowsCommands = allowsCommands;
  }

  app() {
    const { session, fs } = acp.methods.client;
    return acp
      .client({ name: "paidan" })
      .onRequest(session.requestPermission, ({ params }) => this.#decide(params))
      .onRequest(fs.readTextFile, async ({ params: { path, line, limit } }) => {
        const lines = (await readText(this.#run, path).catch(asRequestError)).split(/(?<=\n)/);
        return {
          content: lines
            .slice(Math.max((line ?? 1) - 1, 0))
            .slice(0, limit ?? undefined)
            .join(""),
        };
      })
      .onRequest(fs.writeTextFile, async ({ params: { path, content } }) => {
        await writeText(this.#run, path, content).catch(asRequestError);
        return {};
      });
  }

  #merge({ toolCallId, kind, locations, content }: z.output<typeof toolCall>): Call {
    const known = this.#calls.get(toolCallId);
    const paths = [...(locations ?? []), ...(content ?? [])].flatMap(({ path }) => path ?? []);
    return { kind: kind ?? known?.kind, paths: [...new Set([...(known?.paths ?? []), ...paths])] };
  }

  note(message: unknown): void {
    const update = notification.safeParse(message).data?.params.update;
    if (update === undefined) return;
    if (update.sessionUpdate === "agent_message_chunk") {
      this.lastMessage += update.content.text ?? "";
      // Only the end is kept, since that is where the answer is.
      if (this.lastMessage.length > maxMessageLength) this.lastMessage = this.lastMessage.slice(-maxMessageLength / 2);
      const tokens = update._meta?.usage;
      if (tokens) this.usage = withTokens(this.usage, tokens.inputTokens, tokens.outputTokens);
    } else if (update.sessionUpdate === "usage_update") {
      this.usage = { ...this.usage, usd: update.cost.amount };
    } else {
      if (update.sessionUpdate === "tool_call") this.lastMessage = "";
      if (this.#calls.size >= maxRememberedCalls) this.#calls.clear();
      // The end of a call may name its file by the last part alone, and a later call may reuse its id.
      if (update.status === "completed" || update.status === "failed") this.#calls.delete(update.toolCallId);
      else this.#calls.set(update.toolCallId, this.#merge(update));
    }
  }

  async #allows({ kind, paths }: Call): Promise<boolean> {
    const passes = async (test: typeof locate | typeof locateOutput) =>
      (await Promise.allSettled(paths.map((path) => test(this.#run, path)))).every(
        ({ status }) => status === "fulfilled",
      );
    switch (kind) {
      case "edit":
      case "delete":
      case "move":
        return paths.length > 0 && passes(locateOutput);
      case "read":
      case "search":
        return paths.length > 0 && passes(locate);
      case "execute":
        return this.#allowsCommands;
      default:
        return kind === "think";
    }
  }

  async #decide({ toolCall: call, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    this.lastMessage = "";
    // Never "always", after which the program would not ask about the next path.
    const wanted = (await this.#allows(this.#merge(toolCall.parse(call))))
      ? ["allow_once", "reject_once"]
      : ["reject_once"];
    const [option] = wanted.flatMap((kind) => options.filter((each) => each.kind === kind));
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }
}
