import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { RunInput } from "../../api/work.ts";
import type { Ending } from "../adapters/adapter.ts";
import { readIfThere, writeWhole } from "../folders.ts";
import type { FileContent } from "../git/checkout.ts";

/** What a run's checkout was made of. */
export interface Origin {
  commit: string;
  baseCommit: string;
  /** Set if the base was merged in: the files that both sides had changed, and those that git could not merge. */
  merge?: { paths: string[]; conflicts: string[] };
  /** Where other repositories' files were laid, by `owner/name:path`. */
  foreign: Record<string, string>;
}

/** A run that has ended, and has not yet been acted on. */
export interface EndedRun {
  ending: Exclude<Ending, { end: "stopped" }>;
  report: RunInput;
  /** Starts the idempotency key of every write that follows from this run. */
  key: string;
  origin?: Origin;
  /** The commit that its files became. */
  delivered?: string;
}

export interface Question {
  session: string;
  message: string;
  target?: string;
  lens?: string;
  /** Absent while the answer is awaited. Empty if none came. */
  answers?: { agent: string; message: string }[];
}

/** All that a job must remember to go on after the runner was killed. */
export interface ProgressData {
  version: 1;
  /** Changes whenever a write was refused for the moment, since the server would give its key the same answer again. */
  round: string;
  /** How often this job's work has gone back to the program. */
  setbacks: number;
  feedback: string[];
  questions: Question[];
  ended?: EndedRun;
  /** Work of earlier runs that is not yet delivered, and what it was based on. */
  kept?: { commit: string; baseCommit: string; files: FileContent[] };
}

export class Progress {
  private constructor(
    private readonly path: string,
    public data: ProgressData,
  ) {}

  static async open(folder: string): Promise<Progress> {
    await mkdir(folder, { recursive: true });
    const path = join(folder, "progress.json");
    const saved: ProgressData | undefined = JSON.parse((await readIfThere(path)) ?? "null") ?? undefined;
    const fresh: ProgressData = { version: 1, round: randomUUID(), setbacks: 0, feedback: [], questions: [] };
    return new Progress(path, saved?.version === 1 ? saved : fresh);
  }

  get holdsWork(): boolean {
    return this.data.ended !== undefined || this.data.kept !== undefined || this.data.questions.length > 0;
  }

  async save(change: Partial<ProgressData>): Promise<void> {
    this.data = { ...this.data, ...change };
    await writeWhole(this.path, JSON.stringify(this.data));
  }

  /** Forgets the run, and keeps why for the next one. */
  sendBack(feedback: string[], change: Partial<ProgressData> = {}): Promise<void> {
    return this.save({ ended: undefined, setbacks: this.data.setbacks + 1, feedback, ...change });
  }
}
