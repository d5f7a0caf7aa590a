import { z } from "zod";
import type { Adapter, Ending, Host, Outcome, Run, Usage } from "./adapter.ts";
import { answerInText, answerSchema } from "./answer.ts";
import { failure } from "./failures.ts";
import { answerJsonSchema, promptWith } from "./instructions.ts";
import { eventOn } from "./json-lines.ts";
import { Program } from "./program.ts";
import type { SettingsOf } from "./settings.ts";
import { tokenCount, withTokens } from "./usage.ts";

const modelVariables =
  /^(ANTHROPIC_\w+|CLAUDE_CODE_\w+|CLAUDE_CONFIG_DIR|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER))$/;

const tokens = z.object({
  input_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
  output_tokens: tokenCount,
});
const resultEvent = z.object({
  type: z.literal("result"),
  // `subtype` is `success` even after a 429.
  is_error: z.boolean(),
  subtype: z.string().optional(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  api_error_status: z.number().nullish(),
  structured_output: z.unknown().optional(),
  total_cost_usd: z.number().nonnegative().optional(),
  usage: tokens.optional(),
});
const retryEvent = z.object({
  type: z.literal("system"),
  subtype: z.literal("api_retry"),
  attempt: z.number(),
  retry_delay_ms: z.number(),
  error_status: z.number(),
});
const eventSchema = z.discriminatedUnion("type", [
  resultEvent,
  z.discriminatedUnion("subtype", [
    z.object({ type: z.literal("system"), subtype: z.literal("init"), model: z.string() }),
    retryEvent,
  ]),
  z.object({ type: z.literal("assistant"), message: z.object({ id: z.string(), usage: tokens }) }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.literal("rejected"), resetsAt: z.number() }),
  }),
]);

/** Claude Code's rules are in the syntax of .gitignore. What that can't say becomes `*`, and delivery checks the rest. */
function editRules(output: string): string[] {
  const pattern = output
    .replace(/[^/]*\{[^}]*\/.*/s, "**")
    .replace(/(?:\{.*?\}|\\.|[[\](),])+/gs, "*")
    .replace(/\/$/, "");
  // With `./` in front, `chapters` would also match a folder of that name at any depth.
  return [`Edit(/${pattern})`, `Edit(/${pattern}/**)`];
}

function flagsFor(settings: SettingsOf<"claude">, run: Run): string[] {
  const { model, maxTurns, allowedTools = [] } = settings;
  const writes = run.kind === "write";
  const named = allowedTools.map((rule) => rule.replace(/\(.*/s, ""));
  const tools = new Set(["Read", "Glob", "Grep", ...(writes ? ["Edit", "Write"] : []), ...named]);
  const rules = [...(writes ? run.outputs.flatMap(editRules) : []), ...allowedTools];
  const usd = run.budget?.usd;
  return [
    ...["--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
    // These two keep the checkout's own settings, hooks and MCP servers from running anything.
    ...["--restricted", "--strict-mcp-config"],
    ...["--permission-mode", "dontAsk", "--permission-prompts", "none", "--tools", [...tools].join(",")],
    ...(rules.length > 0 ? ["--allowedTools", ...rules] : []),
    ...["--json-schema", JSON.stringify(answerJsonSchema(run))],
    ...(model === undefined ? [] : ["--model", model]),
    ...(maxTurns === undefined ? [] : ["--max-turns", `${maxTurns}`]),
    ...(usd === undefined ? [] : ["--max-budget-usd", `${Math.max(usd, 0.01)}`]),
  ];
}

function add(usage: Usage, counts: z.output<typeof tokens>): Usage {
  const input = counts.input_tokens + counts.cache_creation_input_tokens + counts.cache_read_input_tokens;
  return withTokens(usage, input, counts.output_tokens);
}

/** Claude Code would retry a 401 or a 429 for three minutes. Two quick retries are enough to renew a login. */
function endingBeforeRetry({
  attempt,
  retry_delay_ms: delay,
  error_status: status,
}: z.output<typeof retryEvent>): Ending | undefined {
  const isLong = delay > 10_000;
  const ending = failure(`Claude Code's server answered ${status}.`, {
    status,
    resetsAt: isLong ? Date.now() + Math.round(delay) : undefined,
  });
  return ending.end === "credential" && (isLong || attempt > 2) ? ending : undefined;
}

/** Claude Code, in its non-interactive mode. */
export function claudeAdapter(settings: SettingsOf<"claude">, host: Host): Adapter {
  const program = new Program({ ...settings, command: settings.command ?? ["claude"] }, host, modelVariables);

  async function run(run: Run): Promise<Outcome> {
    const seen: { result?: z.output<typeof resultEvent>; messageId?: string; resetsAt?: number; refusal?: Ending } = {};
    // Counted along the way, for a run that is ended before its result.
    let usage: Usage = {};
    const started = program.start(run, flagsFor(settings, run), (line) => {
      const event = eventOn(line, eventSchema);
      if (event?.type === "result") seen.result = event;
      if (event?.type === "rate_limit_event") seen.resetsAt = event.rate_limit_info.resetsAt * 1000;
      if (event?.type === "system" && event.subtype === "init") usage.model = event.model;
      if (event?.type === "system" && event.subtype === "api_retry") {
        seen.refusal ??= endingBeforeRetry(event);
        if (seen.refusal) started.stop();
      }
      if (event?.type === "assistant" && event.message.id !== seen.messageId) {
        seen.messageId = event.message.id;
        usage = add(usage, event.message.usage);
      }
    });
    started.stdin.end(promptWith(run, "When you are done, give as your structured output this JSON object"));
    const exit = await started.exit;
    const { result, resetsAt, refusal } = seen;
    if (refusal) return { ...refusal, ...(resetsAt && { resetsAt }), usage };
    if (result === undefined) return { ...failure(program.describe(exit), { resetsAt }), usage };
    if (result.usage) usage = add({ model: usage.model }, result.usage);
    usage.usd = result.total_cost_usd;
    if (result.is_error) {
      const cause = `${program.name}: ${result.result || result.errors.join(" ") || result.subtype}`;
      return { ...failure(cause, { status: result.api_error_status, resetsAt }), usage };
    }
    if (!exit.succeeded) return { ...failure(program.describe(exit)), usage };
    const answer = answerSchema.safeParse(result.structured_output).data ?? answerInText(result.result ?? "", run);
    return { end: "finished", answer, usage };
  }

  async function tryOut(trial: Run): Promise<string | undefined> {
    // The help does not list --max-turns.
    const fault = await program.missingOption(trial, ["--help"], flagsFor({ ...settings, maxTurns: undefined }, trial));
    if (fault !== undefined || (await program.run(trial, ["auth", "status"], "")).succeeded) return fault;
    return `${program.name} is not logged in. Run \`claude auth login\`, or set ANTHROPIC_API_KEY.`;
  }

  return { program: "claude", inspect: () => program.inspect(), check: () => program.check(tryOut), run };
}
