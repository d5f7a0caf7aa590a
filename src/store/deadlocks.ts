const deadlockDetected = "40P01";
const tries = 5;

/** PostgreSQL settles a deadlock by undoing one side, which then has only to run again. */
export async function despiteDeadlocks<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let tried = 1; ; tried++) {
    try {
      return await work();
    } catch (error) {
      if (tried === tries || (error as { code?: string }).code !== deadlockDetected) throw error;
    }
  }
}
