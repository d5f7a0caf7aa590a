import { basename } from "node:path";

/** What the protocol does not tell about a program. */
interface KnownProgram {
  /** Matches its command, and its package as `npx` takes it. */
  name: RegExp;
  modelVariables: RegExp;
  /** The files in its working folder that can make it run a command, or send its key to another address. */
  settingsFiles: string[];
}

const knownPrograms: KnownProgram[] = [
  {
    name: /^qwen(-code)?(@.*)?$/,
    modelVariables: /^(OPENAI_\w+|QWEN_\w+|DASHSCOPE_API_KEY)$/,
    settingsFiles: [".qwen/settings.json", ".qwen/.env", ".env"],
  },
  {
    name: /^gemini(-cli)?(@.*)?$/,
    modelVariables: /^(GEMINI_\w+|GOOGLE_(API_KEY|CLOUD_PROJECT|CLOUD_LOCATION|GENAI_USE_VERTEXAI))$/,
    settingsFiles: [".gemini/settings.json", ".gemini/.env", ".env"],
  },
];

export function knownProgram([first = "", ...rest]: string[]): KnownProgram | undefined {
  const program = basename(first) === "npx" ? rest.find((word) => !word.startsWith("-")) : first;
  return knownPrograms.find(({ name }) => name.test(basename(program ?? "")));
}
