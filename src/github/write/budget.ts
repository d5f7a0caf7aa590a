import { Postponed } from "../client/errors.ts";

/**
 * Most urgent first. `oldest` is for the oldest of many tasks, `progress` for a new check that is still in progress, and
 * `opening` for a task's first call. Cards, labels and records are `lagging`, until records have waited long enough to be
 * `overdue`.
 */
export type Priority =
  "withdrawal" | "outdated" | "check" | "oldest" | "overdue" | "progress" | "call" | "opening" | "lagging";

// GitHub allows 80 writes a minute and 500 an hour. Each priority stops short of the one above, leaving it the rest.
// Past its `burst`, it keeps to an even pace: an hour's writes spent in ten minutes would leave fifty with none.
const ceilings: Record<Priority, { minute: number; hour: number; burst?: number }> = {
  withdrawal: { minute: 80, hour: 500 },
  outdated: { minute: 78, hour: 495 },
  check: { minute: 76, hour: 490 },
  oldest: { minute: 75, hour: 470 },
  overdue: { minute: 66, hour: 450 },
  progress: { minute: 62, hour: 430 },
  call: { minute: 56, hour: 400, burst: 260 },
  opening: { minute: 50, hour: 370, burst: 200 },
  lagging: { minute: 48, hour: 340, burst: 200 },
};
export const writesPerHour = ceilings.withdrawal.hour;
// Each pass that stands keeps one more write for its withdrawal, until checks are down to these ceilings.
const leastForChecks = { minute: 56, hour: 420 };

// A write is counted before it is sent, and by another clock than GitHub's.
const marginMs = 3000;
const paceMs = 5 * 60_000;

interface Allowance {
  windowMs: number;
  writes: number;
  keptForPasses?: number;
}

export interface BudgetLog {
  take(installation: number, allowances: Allowance[], now: number): Promise<number | undefined>;
  count(installation: number, since: number): Promise<number>;
  pausedUntil(installation: number): Promise<number | undefined>;
  pause(installation: number, until: number, now: number): Promise<void>;
}

export class BudgetSpent extends Postponed {
  constructor(
    readonly priority: Priority,
    until: number,
  ) {
    super("The write budget is spent.", until);
  }
}

/** One write budget per installation, and the pauses that GitHub asks for. */
export class Budget {
  constructor(
    private readonly log: BudgetLog,
    readonly pacing: boolean,
    private readonly now: () => number,
  ) {}

  async spend(installation: number, priority: Priority): Promise<void> {
    if (!this.pacing) return;
    const { hour, burst } = ceilings[priority];
    const allowance = (windowMs: number, span: "minute" | "hour"): Allowance => {
      const writes = ceilings[priority][span];
      const room = Math.max(Math.min(writes, ceilings.check[span]) - leastForChecks[span], 0);
      return { windowMs: windowMs + marginMs, writes, keptForPasses: priority === "withdrawal" ? 0 : room };
    };
    const allowances = [allowance(60_000, "minute"), allowance(3600_000, "hour")];
    if (burst !== undefined && (await this.usedThisHour(installation)) >= burst) {
      allowances.push({ windowMs: paceMs, writes: Math.floor((hour * paceMs) / 3600_000) - 1 });
    }
    const freeAt = await this.log.take(installation, allowances, this.now());
    // What waits may be overdue before then, so it asks again.
    if (freeAt !== undefined) throw new BudgetSpent(priority, Math.min(freeAt, this.now() + paceMs));
  }

  /** How much of the hour's allowance for lagging writes is gone, from 0 to 1. */
  async pressure(installation: number): Promise<number> {
    return Math.min((await this.usedThisHour(installation)) / ceilings.lagging.hour, 1);
  }

  usedThisHour(installation: number): Promise<number> {
    return this.log.count(installation, this.now() - 3600_000);
  }

  async checkPause(installation: number): Promise<void> {
    const until = await this.log.pausedUntil(installation);
    if (until !== undefined && until > this.now()) throw new Postponed("GitHub asked for a pause.", until);
  }

  async pause(installation: number, until: number): Promise<never> {
    await this.log.pause(installation, until, this.now());
    throw new Postponed("GitHub's rate limit was reached.", until);
  }
}
