import { randomUUID } from "node:crypto";
import type { Duplex, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { guardScript } from "./guard.ts";

/** Programs report in lines of JSON, and none that is read comes near this. A longer line is skipped. */
export const maxLineLength = 8_000_000;
const tailLength = 2000;
/** How long to wait for output that a process beyond the guard's reach keeps open. */
const drainMs = 5000;
/** The guard needs about 2 s for a program that ignores SIGTERM. */
const guardMs = 10_000;

export interface Launch {
  commandLine: string[];
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
  onOutput?(text: string): void;
  /** Gets each line of standard output. */
  onLine?(line: string): void;
}

export interface Exit {
  succeeded: boolean;
  /** As the end of a sentence: `exited with code 3`. */
  how: string;
  /** The last of what the program printed on standard error. */
  stderrTail: string;
  stdoutTail: string;
}

export interface Started {
  stdin: Writable;
  stop(): void;
  /** Resolves when the program and all that it started are gone. */
  exit: Promise<Exit>;
}

function lineSplitter(onLine: (line: string) => void): (text: string) => void {
  let partial: string | undefined = "";
  return (text) => {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) {
        if (partial !== undefined) onLine(partial);
        partial = "";
      }
      partial = partial === undefined || partial.length + piece.length > maxLineLength ? undefined : partial + piece;
    }
  };
}

/** Starts a program in a process group of its own. Only a bounded part of its output is ever held. */
export function startProcess({ commandLine, cwd, env, signal, onOutput, onLine }: Launch): Started {
  const child = execa("/bin/sh", ["-c", guardScript, "paidan", randomUUID(), ...commandLine], {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const toGuard = child.stdio[3] as Duplex;
  const tails = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      tails[name] = (tails[name] + text).slice(-tailLength);
      onOutput?.(text);
      // Node would read on while there is more, and keep timers and the other agents waiting.
      child[name].pause();
      setImmediate(() => child[name].resume());
    });
  }
  const split = onLine && lineSplitter(onLine);
  if (split) child.stdout.on("data", split);
  // A program need not read its prompt.
  child.stdin.on("error", () => {});

  const guardGone = new Promise((resolve) => toGuard.on("error", resolve).on("close", resolve).resume());
  let stop = (): void => {};
  const stopping = new Promise<void>((resolve) => {
    stop = resolve;
  });
  child.once("exit", stop);
  // A program that could not start never exits.
  void child.then(stop);
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  async function finish(): Promise<Exit> {
    await stopping;
    signal.removeEventListener("abort", stop);
    toGuard.end();
    await Promise.race([guardGone, sleep(guardMs, undefined, { ref: false })]);
    // The program may have killed or suspended its guard.
    if (child.pid !== undefined) killGroup(child.pid);
    await Promise.race([child, sleep(drainMs, undefined, { ref: false })]);
    for (const stream of [child.stdin, child.stdout, child.stderr, toGuard]) stream.destroy();
    const result = await child;
    split?.("\n");
    return {
      succeeded: result.exitCode === 0,
      how: howItEnded(result),
      stderrTail: fromWholeWord(tails.stderr),
      stdoutTail: fromWholeWord(tails.stdout),
    };
  }
  return { stdin: child.stdin, stop, exit: finish() };
}

/** A cut inside a word could leave the part of a key that redaction no longer knows. */
function fromWholeWord(tail: string): string {
  return tail.length < tailLength ? tail : tail.replace(/^[\w+/=.-]+/, "");
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // As a rule, the group is empty by now.
  }
}

function howItEnded(result: { exitCode?: number; signal?: string; originalMessage?: string }): string {
  if (result.signal) return `was ended by ${result.signal}`;
  if (result.exitCode !== undefined) return `exited with code ${result.exitCode}`;
  return `could not start (${result.originalMessage})`;
}
