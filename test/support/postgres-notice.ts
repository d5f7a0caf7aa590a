/** Vitest's global setup. A run without PostgreSQL says so at its end; under .ci/run it fails. */
export default function setup() {
  if (process.env.PAIDAN_TEST_DATABASE_URL) return undefined;
  if (process.env.PAIDAN_TEST_POSTGRES === "required") {
    throw new Error("The PostgreSQL tests are required, but PAIDAN_TEST_DATABASE_URL is not set.");
  }
  const annotation = process.env.CI === "true" ? "::warning::" : "";
  return () =>
    console.warn(
      `\n${annotation}The PostgreSQL tests were left out: the store and the simulation on PostgreSQL, replicas, and the move.\n` +
        "To run them, use .ci/run or set PAIDAN_TEST_DATABASE_URL (see CONTRIBUTING.md).\n",
    );
}
