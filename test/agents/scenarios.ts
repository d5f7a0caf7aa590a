import { join } from "node:path";
import { expect } from "vitest";
import type { Run } from "../../src/runner/adapters/adapter.ts";
import { type Say, type Step, tokensPerReply } from "../support/model-server.ts";

type Call = NonNullable<Say["calls"]>[number];

/** A program's entry, and the words in which a model makes it write and answer. */
interface Dialect {
  entry: object;
  write(checkout: string, path: string, content: string): Call;
  answer(answer: object): Say;
  /** Codex's sandbox knows only the whole checkout. */
  keepsToOutputs: boolean;
}

export const dialects = {
  claude: {
    entry: { use: "claude", model: "claude-sonnet-4-5", maxTurns: 20 },
    write: (checkout, path, content) => ({ name: "Write", input: { file_path: join(checkout, path), content } }),
    answer: (input) => ({ calls: [{ name: "StructuredOutput", input }] }),
    keepsToOutputs: true,
  },
  codex: {
    entry: { use: "codex", model: "scripted" },
    write: (_, path, content) => ({
      name: "exec_command",
      input: { cmd: `mkdir -p "$(dirname '${path}')" && printf %s '${content}' > '${path}'`, login: false },
    }),
    answer: (answer) => ({ text: JSON.stringify({ lesson: null, ask: null, ...answer }) }),
    keepsToOutputs: false,
  },
  qwen: {
    entry: { use: "acp", command: ["qwen", "--acp"] },
    write: (checkout, path, content) => ({ name: "write_file", input: { file_path: join(checkout, path), content } }),
    answer: (answer) => ({ text: `Here is my answer.\n\n\`\`\`json\n${JSON.stringify(answer, undefined, 2)}\n\`\`\`` }),
    keepsToOutputs: true,
  },
} satisfies Record<string, Dialect>;

export const outputs = ["chapters/", "app/[id]/page (new).tsx", "notes/{01..12}.md"];
export const withinOutputs = ["chapters/第一章.md", "app/[id]/page (new).tsx", "notes/07.md"];
export const outsideOutputs = "other/chapters/stray.md";

interface Scenario {
  run: Partial<Run>;
  steps(dialect: Dialect, checkout: string): Step[];
  outcome: object;
}

const usageOf = (replies: number) => ({
  inputTokens: replies * tokensPerReply.input,
  outputTokens: replies * tokensPerReply.output,
});

export const scenarios = {
  write: {
    run: { kind: "write", outputs, budget: { usd: 5 } },
    steps: ({ write, answer }, checkout) => [
      ...[...withinOutputs, outsideOutputs].map((path) => ({ calls: [write(checkout, path, "夜雨")] })),
      answer({ message: "Wrote the chapter." }),
    ],
    outcome: { end: "finished", answer: { message: "Wrote the chapter." }, usage: usageOf(5) },
  },
  review: {
    run: { kind: "review", outputs },
    steps: ({ write, answer }, checkout) => [
      { calls: [write(checkout, "chapters/第一章.md", "mended")] },
      answer({ verdict: "reject", message: "结尾太急。", lesson: "Plan the ending." }),
    ],
    outcome: {
      end: "finished",
      answer: { verdict: "reject", message: "结尾太急。", lesson: "Plan the ending." },
      usage: usageOf(2),
    },
  },
  "429": {
    run: { kind: "write", outputs },
    steps: () => [{ status: 429, message: "Slow down.", headers: { "retry-after": "1" } }],
    outcome: { end: "credential", cause: expect.stringMatching(/429|rate limit/i) },
  },
  "401": {
    run: { kind: "review", outputs },
    steps: () => [{ status: 401, message: "Who are you?" }],
    outcome: { end: "credential", cause: expect.stringMatching(/401|API key|authenticat/i) },
  },
} satisfies Record<string, Scenario>;

export const cases = Object.entries<Dialect>(dialects).flatMap(([program, dialect]) =>
  Object.entries<Scenario>(scenarios).map(([name, scenario]) => ({
    program,
    name,
    dialect,
    scenario,
    recording: join(import.meta.dirname, "../fixtures/agents", `${program}-${name}.jsonl`),
  })),
);
