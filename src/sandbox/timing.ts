import { setTimeout as sleep } from "node:timers/promises";

/** Real milliseconds since the epoch, with a fraction, whatever the sandbox's clock says. */
export function realTime(): number {
  return performance.timeOrigin + performance.now();
}

/** Ends early, without an error, when the sandbox closes. */
export async function pause(milliseconds: number | undefined, closing: AbortSignal): Promise<void> {
  if (milliseconds) await sleep(milliseconds, undefined, { signal: closing }).catch(() => undefined);
}
