import { randomUUID } from "node:crypto";
import type { Receipt } from "../api/outputs.ts";
import type {
  Claim,
  Delivery,
  DeliveryInput,
  FetchAccess,
  GiveUpInput,
  Heartbeat,
  HeartbeatInput,
  Job,
  PauseInput,
  RunInput,
  RunReceipt,
} from "../api/work.ts";
import { type ClientOptions, send } from "./transport.ts";

const deliverySeconds = 300;

/** The routes for a token made with `--work`. Any other token is refused with `not-a-work-token`. */
export class WorkClient {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  /** Refused with `job-taken`, `job-over` or `agent-paused`. The runner that holds a job may claim it again. */
  claim(job: string, runner: string): Promise<Claim> {
    return send(this.#options, { path: `/jobs/${job}/claim`, body: { runner } });
  }

  async release(job: string, runner: string): Promise<void> {
    await send(this.#options, { path: `/jobs/${job}/release`, body: { runner } });
  }

  /** Renews claims. Send it three times within `workLimits.claimSeconds`. */
  heartbeat(input: HeartbeatInput): Promise<Heartbeat> {
    return send(this.#options, { path: "/heartbeat", body: input });
  }

  /** All that the job's prompt and checkout are made of. Refused with `job-over`. */
  job(job: string): Promise<Job> {
    return send(this.#options, { path: `/jobs/${job}` });
  }

  fetchAccess(repository: string): Promise<FetchAccess> {
    return send(this.#options, { path: "/fetch", body: { repository } });
  }

  /** Once this has returned, `sign` hands the commit in. After `Unreachable`, repeat it with the same key. */
  deliver(issue: number, input: DeliveryInput, key: string = randomUUID()): Promise<Delivery> {
    return send({ timeout: deliverySeconds, ...this.#options }, { path: `/tasks/${issue}/deliver`, body: input, key });
  }

  /** A repeat with the same key is counted once. */
  report(input: RunInput, key: string = randomUUID()): Promise<RunReceipt> {
    return send(this.#options, { path: "/runs", body: input, key });
  }

  giveUp(issue: number, input: GiveUpInput, key: string = randomUUID()): Promise<Receipt> {
    return send(this.#options, { path: `/tasks/${issue}/give-up`, body: input, key });
  }

  /** Pauses the agent as `giveUp` does for `quota`, where there is no task to give up. */
  async pause(input: PauseInput, key: string = randomUUID()): Promise<void> {
    await send(this.#options, { path: "/pause", body: input, key });
  }

  /** Ends the pause that `quota` or `key` began, as when a probe has succeeded. */
  async resume(key: string = randomUUID()): Promise<void> {
    await send(this.#options, { path: "/resume", body: {}, key });
  }
}
