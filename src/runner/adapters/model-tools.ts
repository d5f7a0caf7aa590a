import { readdir } from "node:fs/promises";
import { z } from "zod";
import type { Run } from "./adapter.ts";
import { firstIssue, parseJson } from "./answer.ts";
import { deleteFile, locate, readText, replaceText, writeText } from "./checkout-files.ts";
import { answerJsonSchema } from "./instructions.ts";

const pageLength = 40_000;
const path = z.string().describe("From the top of the repository.");
const offset = z.int().nonnegative().nullish().describe("The character to start from, for a long text.");

interface Tool {
  description: string;
  parameters: z.ZodType;
  use(run: Run, input: unknown): Promise<string>;
}

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  use: (run: Run, input: z.output<z.ZodObject<Shape>>) => Promise<string>,
): Tool {
  const parameters = z.object(shape);
  return { description, parameters, use: (run, input) => use(run, parameters.parse(input)) };
}

function page(text: string, start: number): string {
  const end = start + pageLength;
  // A cut through an emoji would leave half of it, which some servers refuse.
  const part = Buffer.from(text.slice(start, end)).toString();
  return end < text.length ? `${part}\n[${text.length - end} more characters. Go on with offset ${end}.]` : part;
}

const reading = {
  list_files: tool("List a folder. The top is `.`.", { path, offset }, async (run, input) => {
    const entries = await readdir((await locate(run, input.path)).path, { withFileTypes: true });
    const names = entries
      .filter(({ name }) => name !== ".git")
      .map((each) => each.name + (each.isDirectory() ? "/" : ""));
    return page(names.sort().join("\n"), input.offset ?? 0);
  }),
  read_file: tool("Read a text file.", { path, offset }, async (run, input) =>
    page(await readText(run, input.path), input.offset ?? 0),
  ),
};

const writing = {
  write_file: tool("Create a file, or replace all of it.", { path, content: z.string() }, async (run, input) => {
    await writeText(run, input.path, input.content);
    return "Written.";
  }),
  edit_file: tool(
    "Replace a passage that occurs exactly once in a file.",
    { path, old: z.string().min(1), new: z.string() },
    async (run, input) => {
      await replaceText(run, input.path, input.old, input.new);
      return "Replaced.";
    },
  ),
  delete_file: tool("Delete a file.", { path }, async (run, input) => {
    await deleteFile(run, input.path);
    return "Deleted.";
  }),
};

function toolsOf(run: Run): Map<string, Tool> {
  return new Map(Object.entries(run.kind === "write" ? { ...reading, ...writing } : reading));
}

/** The tools as chat completions take them, with `finish`, which gives the answer. */
export function describeTools(run: Run) {
  const described = [...toolsOf(run)].map(([name, { description, parameters }]) => {
    const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
    return { name, description, parameters: schema };
  });
  const finish = {
    name: "finish",
    description: "End the job with your answer.",
    parameters: answerJsonSchema(run),
  };
  return [...described, finish].map((each) => ({ type: "function" as const, function: each }));
}

/** What to tell the model. A mistake of its own comes back as text, so that it can try again. */
export async function useTool(run: Run, name: string, json: string): Promise<string> {
  const found = toolsOf(run).get(name);
  if (found === undefined) return `Error: this job has no tool ${name}.`;
  const input = parseJson(json);
  if (input === undefined) return "Error: the arguments are not valid JSON.";
  try {
    return (await found.use(run, input)) || "(empty)";
  } catch (error) {
    if (error instanceof z.ZodError) return `Error: ${firstIssue(error)}`;
    // The system's own message would tell the model's server where the checkout lies.
    const { code, message } = error as NodeJS.ErrnoException;
    return `Error: ${code === "ENOENT" ? "there is no such file or folder." : (code ?? message)}`;
  }
}
