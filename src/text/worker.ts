import { once } from "node:events";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

/** Counted in processor time, so that a machine that is merely busy never runs a job out of it. */
const defaultDeadlineSeconds = 10;
/** A thread that is kept takes tens of megabytes, and one that is started again takes up to a second. */
const keptIdleMs = 60_000;

function workerSource(packages: string[], job: string): string {
  const { resolve } = createRequire(import.meta.url);
  const urls = packages.map((name) => pathToFileURL(resolve(name)).href);
  return `
    const { parentPort } = require("node:worker_threads");
    Promise.all(${JSON.stringify(urls)}.map((url) => import(url))).then((modules) => {
      const job = ${job};
      parentPort.on("message", async (input) => parentPort.postMessage(await job(modules, input)));
      parentPort.postMessage("ready");
    });`;
}

/**
 * Runs `job` in a worker thread, one input at a time, and rejects when it fails or passes its deadline.
 * The job travels as source text: it may use only its arguments, the first being the loaded `packages`.
 */
export function inWorker<Modules, Input, Output>(
  packages: string[],
  job: (modules: Modules, input: Input) => Output | Promise<Output>,
  deadlineSeconds = defaultDeadlineSeconds,
): (input: Input) => Promise<Output> {
  let idle: Worker | undefined;
  let retiring: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  async function start(): Promise<Worker> {
    const worker = new Worker(workerSource(packages, job.toString()), { eval: true, execArgv: [] });
    await once(worker, "message");
    return worker;
  }

  function retire(): void {
    void idle?.terminate();
    idle = undefined;
  }

  async function run(input: Input): Promise<Output> {
    clearTimeout(retiring);
    const worker = idle ?? (await start());
    idle = undefined;
    const deadline = new AbortController();
    const began = { clock: performance.now(), processor: process.cpuUsage() };
    // This timer also keeps the process alive while the job runs.
    const watch = setInterval(() => {
      const { user, system } = process.cpuUsage(began.processor);
      const spent = Math.min((performance.now() - began.clock) / 1e3, (user + system) / 1e6);
      if (spent > deadlineSeconds) deadline.abort();
    }, 100);
    try {
      worker.postMessage(input);
      const [output] = await once(worker, "message", { signal: deadline.signal });
      worker.unref();
      idle = worker;
      retiring = setTimeout(retire, keptIdleMs).unref();
      return output;
    } catch (error) {
      await worker.terminate();
      throw error;
    } finally {
      clearInterval(watch);
    }
  }

  return (input) => {
    const result = queue.then(() => run(input));
    queue = result.catch(() => undefined);
    return result;
  };
}
