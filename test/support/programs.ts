import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

export const chromiumPath = process.env.PAIDAN_TEST_CHROMIUM || onPath("chromium", "chromium-browser", "google-chrome");
export const sqlitePath = onPath("sqlite3");

/** Vitest's global setup. A run without these programs says so at its end; under .ci/run it fails. */
export default function setup() {
  const notices = [
    !chromiumPath &&
      "The browser tests of the board were left out: put chromium on PATH, or its path in PAIDAN_TEST_CHROMIUM.",
    !sqlitePath && "The test of the backup recipe was left out: put sqlite3 on PATH.",
  ].filter(Boolean);
  if (notices.length === 0) return undefined;
  if (process.env.PAIDAN_TEST_PROGRAMS === "required") throw new Error(notices.join("\n"));
  return () => console.warn(`\n${notices.join("\n")}\n`);
}
