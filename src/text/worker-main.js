import { parentPort, workerData } from "node:worker_threads";

const { default: job } = await import(workerData);
parentPort?.on("message", async (input) => parentPort?.postMessage(await job(input)));
parentPort?.postMessage("ready");
