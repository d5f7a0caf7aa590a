import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Adapter, Host, Outcome, Run, Usage } from "./adapter.ts";
import { answerInText } from "./answer.ts";
import { failure } from "./failures.ts";
import { promptWith, strictAnswerJsonSchema } from "./instructions.ts";
import { eventOn } from "./json-lines.ts";
import { Program } from "./program.ts";
import type { SettingsOf } from "./settings.ts";
import { tokenCount, withTokens } from "./usage.ts";

const modelVariables = /^(OPENAI_\w+|CODEX_(HOME|API_KEY|CA_CERTIFICATE))$/;

const eventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("item.completed"),
    item: z.object({ type: z.literal("agent_message"), text: z.string() }),
  }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: tokenCount, output_tokens: tokenCount }).optional(),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

function schemaPath(run: Run): string {
  return join(run.scratch, "answer.schema.json");
}

function flagsFor({ model }: SettingsOf<"codex">, run: Run): string[] {
  return [
    ...["exec", "--json", "--ephemeral", "--skip-git-repo-check"],
    ...["--sandbox", run.kind === "write" ? "workspace-write" : "read-only"],
    ...["--output-schema", schemaPath(run)],
    ...(model === undefined ? [] : ["--model", model]),
    "-",
  ];
}

/** Codex, in its non-interactive mode. */
export function codexAdapter(settings: SettingsOf<"codex">, host: Host): Adapter {
  const program = new Program({ ...settings, command: settings.command ?? ["codex"] }, host, modelVariables);

  async function run(run: Run): Promise<Outcome> {
    const seen: { lastMessage?: string; error?: string; completed?: boolean } = {};
    let usage: Usage = { model: settings.model };
    await writeFile(schemaPath(run), JSON.stringify(strictAnswerJsonSchema(run)));
    const prompt = promptWith(run, "When you are done, give as your last message only this JSON object");
    const exit = await program.run(run, flagsFor(settings, run), prompt, (line) => {
      const event = eventOn(line, eventSchema);
      if (event?.type === "item.completed") seen.lastMessage = event.item.text;
      if (event?.type === "turn.failed") seen.error = event.error.message;
      if (event?.type === "turn.completed") {
        seen.completed = true;
        if (event.usage) usage = withTokens(usage, event.usage.input_tokens, event.usage.output_tokens);
      }
    });
    if (seen.error !== undefined) return { ...failure(`${program.name}: ${seen.error}`), usage };
    if (!seen.completed || !exit.succeeded) return { ...failure(program.describe(exit)), usage };
    return { end: "finished", answer: answerInText(seen.lastMessage ?? "", run), usage };
  }

  const tryOut = (trial: Run) => program.missingOption(trial, ["exec", "--help"], flagsFor(settings, trial));
  return { program: "codex", inspect: () => program.inspect(), check: () => program.check(tryOut), run };
}
