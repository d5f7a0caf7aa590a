import { existsSync } from "node:fs";
import { join } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import { AcpClient } from "./acp-client.ts";
import { knownProgram } from "./acp-programs.ts";
import { startTransport } from "./acp-transport.ts";
import type { Adapter, Ending, Host, Outcome, Run } from "./adapter.ts";
import { answerInText } from "./answer.ts";
import { brief, failure } from "./failures.ts";
import { promptWith } from "./instructions.ts";
import { Program, resultPath } from "./program.ts";
import { readResultFile } from "./result-file.ts";
import type { SettingsOf } from "./settings.ts";
import { tokenCount } from "./usage.ts";

const authRequired = -32000;

/** Not yet stable in the protocol, and sent by several programs. */
const turnUsage = z.object({ usage: z.object({ inputTokens: tokenCount, outputTokens: tokenCount }) });
const sessionModels = z.object({
  models: z.object({
    currentModelId: z.string(),
    availableModels: z.array(z.object({ modelId: z.string(), name: z.string() })),
  }),
});
const errorDetails = z.object({ details: z.string() });

function modelOf(session: acp.NewSessionResponse): string | undefined {
  const models = sessionModels.safeParse(session).data?.models;
  return models?.availableModels.find(({ modelId }) => modelId === models.currentModelId)?.name;
}

function endingOf({ code, message, data }: acp.RequestError, name: string): Ending {
  const details = errorDetails.safeParse(data).data?.details ?? (data ? JSON.stringify(data) : "");
  // The protocol has no code for a spent quota. Programs put the HTTP status first in the details, or use it as the code.
  const status = code === authRequired ? 401 : Number(/^\d{3}\b/.exec(details)?.[0] ?? code);
  return failure(`${name}: ${message}${details && `: ${details}`}`, { status });
}

/** Any program that speaks the Agent Client Protocol on its standard input and output. */
export function acpAdapter(settings: SettingsOf<"acp">, host: Host): Adapter {
  const known = knownProgram(settings.command);
  const program = new Program(settings, host, known?.modelVariables);

  /** Starts the program, opens a session, lets `talk` use it, and ends the program. */
  async function inSession(
    run: Run,
    talk: (agent: acp.ClientContext, sessionId: string, client: AcpClient) => Promise<Ending>,
  ): Promise<Outcome> {
    const client = new AcpClient(run, settings.allowCommands ?? false);
    const transport = startTransport(program, run, (message) => client.note(message));
    const ending = await client
      .app()
      .connectWith(transport, async (agent) => {
        await agent.request(acp.methods.agent.initialize, {
          protocolVersion: acp.PROTOCOL_VERSION,
          clientCapabilities: { fs: { readTextFile: true, writeTextFile: true } },
        });
        const session = await agent.request(acp.methods.agent.session.new, { cwd: run.checkout, mcpServers: [] });
        const { sessionId, modes } = session;
        client.usage.model = modelOf(session);
        // Settings in the checkout could have chosen a mode in which the program never asks.
        if (modes && modes.currentModeId !== "default" && modes.availableModes.some(({ id }) => id === "default")) {
          await agent.request(acp.methods.agent.session.setMode, { sessionId, modeId: "default" });
        }
        return talk(agent, sessionId, client);
      })
      .catch((error: Error) => (error instanceof acp.RequestError ? endingOf(error, program.name) : undefined));
    const exit = await transport.close();
    return {
      ...(ending ?? failure(`The Agent Client Protocol broke off. ${program.describe(exit)}`)),
      usage: client.usage,
    };
  }

  async function run(run: Run): Promise<Outcome> {
    // What to run must never come from a repository.
    const file = known?.settingsFiles.find((name) => existsSync(join(run.checkout, name)));
    if (file !== undefined && !settings.trustCheckout) {
      const cause = `The repository holds ${file}, which can make ${program.name} run any command. Remove it, or set trustCheckout: true in the team file.`;
      return { end: "failed", cause, usage: {} };
    }
    const text = promptWith(
      run,
      "When you are done, end your last message with this JSON object, on a line of its own",
    );
    const outcome = await inSession(run, async (agent, sessionId, client) => {
      const response = await agent.request(acp.methods.agent.session.prompt, {
        sessionId,
        prompt: [{ type: "text", text }],
      });
      Object.assign(client.usage, turnUsage.safeParse(response).data?.usage);
      if (response.stopReason === "end_turn") return { end: "finished", answer: answerInText(client.lastMessage, run) };
      return { end: "failed", cause: brief(`${program.name} stopped before it was done (${response.stopReason}).`) };
    });
    const written = outcome.end === "finished" ? await readResultFile(resultPath(run)) : undefined;
    return written ? { ...written, usage: { ...outcome.usage, ...written.usage } } : outcome;
  }

  async function tryOut(trial: Run): Promise<string | undefined> {
    const outcome = await inSession(trial, async () => ({ end: "finished", answer: {} }));
    if (outcome.end === "credential") return `${outcome.cause} Log in, or name the variable with its key under env.`;
    return outcome.end === "failed" ? outcome.cause : undefined;
  }

  return { program: program.name, inspect: () => program.inspect(), check: () => program.check(tryOut), run };
}
