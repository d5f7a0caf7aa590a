import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** Counted in processor time, so that a machine that is merely busy never runs a job out of it. */
const defaultDeadlineSeconds = 10;
/** A thread that is kept takes tens of megabytes, and one that is started again takes up to a second. */
const keptIdleMs = 60_000;

/**
 * Runs the default export of the file `job` in a worker thread, one input at a time, and rejects when it fails or
 * passes its deadline. Jobs are JavaScript, since under the tests a thread loads them from src/ with no compiler.
 */
export function inWorker<Input, Output>(
  job: URL,
  deadlineSeconds = defaultDeadlineSeconds,
): (input: Input) => Promise<Output> {
  let idle: Worker | undefined;
  let retiring: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  async function start(): Promise<Worker> {
    const worker = new Worker(new URL("./worker-main.js", import.meta.url), { workerData: job.href, execArgv: [] });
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
