import { z } from "zod";

const word = z.string().trim().min(1);
const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "Expected the name of an environment variable, such as MODEL_KEY, and not its value");
// YAML reads the 30 in `[./agent, --turns, 30]` as a number.
const argument = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const commandLine = z
  .array(argument, "Expected a list of the program and its arguments, such as [./agent, --flag]")
  .refine(([program]) => Boolean(program), "Expected a program as the first item");
const count = z.int().positive();

/** In US dollars for a million tokens, for programs that report tokens and no cost. */
const price = z.strictObject({ input: z.number().nonnegative(), output: z.number().nonnegative() });

const ofEveryProgram = {
  /** More variables to pass on from the runner's environment. */
  env: z.array(variable, "Expected a list of variables' names, such as [MODEL_KEY]").optional(),
  /** A command to put in front of the program. */
  wrap: commandLine.optional(),
};

/** Each adapter's keys in an entry of the team file. The team file adds the keys that all entries share. */
export const adapterKeys = {
  command: { use: z.literal("command"), command: commandLine, ...ofEveryProgram },
  claude: {
    use: z.literal("claude"),
    command: commandLine.optional(),
    model: word.optional(),
    maxTurns: count.optional(),
    /** Rules for more tools, such as `Bash(npm test)`. */
    allowedTools: z.array(word).optional(),
    ...ofEveryProgram,
  },
  codex: {
    use: z.literal("codex"),
    command: commandLine.optional(),
    model: word.optional(),
    price: price.optional(),
    ...ofEveryProgram,
  },
  acp: {
    use: z.literal("acp"),
    command: commandLine,
    /** Whether to agree when the program asks to run a command. */
    allowCommands: z.boolean().optional(),
    /** Whether to start the program in a checkout that holds settings for it. */
    trustCheckout: z.boolean().optional(),
    price: price.optional(),
    ...ofEveryProgram,
  },
  model: {
    use: z.literal("model"),
    baseUrl: z.url({ protocol: /^https?$/, error: "Expected an address such as http://127.0.0.1:11434/v1" }),
    model: word,
    apiKeyEnv: variable.optional(),
    maxTurns: count.optional(),
    price: price.optional(),
  },
};

export type AdapterName = keyof typeof adapterKeys;
export type SettingsOf<Name extends AdapterName> = z.output<z.ZodObject<(typeof adapterKeys)[Name]>>;
export type AdapterSettings = { [Name in AdapterName]: SettingsOf<Name> }[AdapterName];
export type Price = z.output<typeof price>;

/** The schema of one entry of the team file: an adapter's keys, and the `shared` ones. */
export function entrySchema<Shared extends z.ZodRawShape>(shared: Shared) {
  return z.discriminatedUnion(
    "use",
    [
      z.strictObject({ ...adapterKeys.command, ...shared }),
      z.strictObject({ ...adapterKeys.claude, ...shared }),
      z.strictObject({ ...adapterKeys.codex, ...shared }),
      z.strictObject({ ...adapterKeys.acp, ...shared }),
      z.strictObject({ ...adapterKeys.model, ...shared }),
    ],
    `Expected \`use\` to be one of ${Object.keys(adapterKeys).join(", ")}`,
  );
}
