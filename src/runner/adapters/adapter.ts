/** What is the same for all the runs of one agent. */
export interface Host {
  /** Relative paths in the settings start here: the team file's folder, or else the working folder. */
  folder: string;
  /** The runner's own environment. A program gets only an allowed part of it. */
  env: NodeJS.ProcessEnv;
  /** The variables that hold paidan's tokens (each `tokenEnv`). No program gets them, even if `env` names them. */
  tokenVariables: string[];
}

/** One start of an agent's program. */
export interface Run {
  kind: "write" | "review" | "discuss";
  /** Set for a `write` job that gives a verdict too: an audit with an output. */
  isAudit?: boolean;
  /** The whole prompt. The adapter adds only how to give the answer, which differs between programs. */
  prompt: string;
  /** What the file at `PAIDAN_JOB` holds. */
  facts: object;
  /** The absolute path of the working folder. */
  checkout: string;
  /** The absolute path of a folder outside the checkout, for this run alone. The caller removes it. */
  scratch: string;
  /** The dispatch's files, folders and globs. Only a `write` job may change them. */
  outputs: string[];
  /** Whether a path from the top of the checkout, with `/`, is among the outputs. */
  isOutput(path: string): boolean;
  /** For a `write` job: whether the folder differs from what was checked out. */
  hasChangedFiles?(): Promise<boolean>;
  /** Set if the work to be judged may hold text that reads as an approval. */
  mayQuoteApproval?: boolean;
  /** What is left to spend. `model` stops at either amount and `claude` at `usd`. The others can't be told. */
  budget?: { tokens?: number; usd?: number };
  /** Ends the run, and every process that it started. */
  signal: AbortSignal;
  /** Gets all that the program prints, in pieces, unredacted and without limit. Each call is a sign of life. */
  onOutput(text: string): void;
}

/** What the program said at its end. Every text is the program's own, and may hold anything. */
export interface Answer {
  verdict?: "approve" | "reject";
  message?: string;
  lesson?: string;
  ask?: { message: string; target?: string; lens?: string };
}

/** What a run spent, as far as its program tells. */
export interface Usage {
  model?: string;
  /** Includes the tokens that were read from a cache or written to it. */
  inputTokens?: number;
  outputTokens?: number;
  usd?: number;
}

export type Ending =
  /** The program ended by itself. That does not prove that it wrote anything or gave a verdict. */
  | { end: "finished"; answer: Answer }
  /** With `keepsFiles`, the program did end well, and only its answer can't be read. */
  | { end: "failed"; cause: string; keepsFiles?: true }
  /** Out of quota, or a refused key. `resetsAt` is in milliseconds since 1970. */
  | { end: "credential"; cause: string; resetsAt?: number }
  /** The run's signal ended it. */
  | { end: "stopped" };

export type Outcome = Ending & { usage: Usage };

/** Something that keeps an agent from running. `key` is the key of its entry whose line to show. */
export interface Problem {
  key: string;
  message: string;
}

export interface Adapter {
  /** The name to report for a run, such as `claude` or `audit.sh`. */
  program: string;
  /** Finds a missing program, file or key, without starting anything. For the runner's start. */
  inspect(): Promise<Problem[]>;
  /** Does that too, and then tries the program or the server without spending tokens. For `paidan work --check`. */
  check(): Promise<Problem[]>;
  /** Resolves once no process of the run is left. Whatever the program does comes back as an outcome. */
  run(run: Run): Promise<Outcome>;
}
