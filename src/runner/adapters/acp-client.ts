import * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { Run, Usage } from "./adapter.ts";
import { locate, locateOutput, readText, writeText } from "./checkout-files.ts";
import { tokenCount, withTokens } from "./usage.ts";

const maxMessageLength = 1_000_000;
const maxRememberedCalls = 1000;

/** Qwen Code tells the tokens of each reply beside a message. The protocol itself has no place for them. */
const usageNote = z.object({ usage: z.object({ inputTokens: tokenCount, outputTokens: tokenCount }) });

type Call = { kind?: acp.ToolKind | null; paths: string[] };

function pathsOf({ locations, content }: Pick<acp.ToolCallUpdate, "locations" | "content">): string[] {
  const diffs = (content ?? []).filter((item) => item.type === "diff");
  return [...(locations ?? []), ...diffs].map(({ path }) => path);
}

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
      .onNotification(session.update, ({ params }) => this.#note(params.update))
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

  #merge(update: acp.ToolCallUpdate): Call {
    const known = this.#calls.get(update.toolCallId);
    return { kind: update.kind ?? known?.kind, paths: [...new Set([...(known?.paths ?? []), ...pathsOf(update)])] };
  }

  #note(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk") {
      if (update.content.type === "text") this.lastMessage += update.content.text;
      // Only the end is kept, since that is where the answer is.
      if (this.lastMessage.length > maxMessageLength) this.lastMessage = this.lastMessage.slice(-maxMessageLength / 2);
      const { data } = usageNote.safeParse(update._meta);
      if (data) this.usage = withTokens(this.usage, data.usage.inputTokens, data.usage.outputTokens);
    }
    if (update.sessionUpdate === "tool_call") this.lastMessage = "";
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      if (this.#calls.size >= maxRememberedCalls) this.#calls.clear();
      this.#calls.set(update.toolCallId, this.#merge(update));
    }
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD" && update.cost.amount >= 0) {
      this.usage = { ...this.usage, usd: update.cost.amount };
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

  async #decide({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    this.lastMessage = "";
    // Never "always", after which the program would not ask about the next path.
    const wanted = (await this.#allows(this.#merge(toolCall))) ? ["allow_once", "reject_once"] : ["reject_once"];
    const [option] = wanted.flatMap((kind) => options.filter((each) => each.kind === kind));
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }
}
