import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A package's licence files or, if it has none, the end of its README from the heading "License". */
function termsIn(folder) {
  const names = readdirSync(folder).sort();
  const read = (pattern) =>
    names.filter((name) => pattern.test(name)).map((name) => readFileSync(join(folder, name), "utf8"));
  const files = read(/^(licen[sc]e|notice|copying)/i);
  return files.length > 0 ? files : read(/^readme/i).flatMap((text) => /^#+ licen[sc]e.*/ims.exec(text)?.[0] ?? []);
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const terms = termsIn(folder);
  if (terms.length === 0 && !(license && author)) throw new Error(`${name} names no licence, so it can't be bundled.`);
  const declared = `By ${author?.name ?? author}, under https://spdx.org/licenses/${license}. It comes with no licence text.`;
  return `${name} ${version}\n\n${terms.join("\n").trim() || declared}\n`;
}

/** The name, version and licence of every package that one of these modules belongs to. */
export function licencesOf(modulePaths) {
  const packageFolder = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
  const folders = new Set(modulePaths.flatMap((path) => packageFolder.exec(path)?.[0] ?? []));
  return [...new Set([...folders].map(noticeOf))].sort().join(`\n${"-".repeat(80)}\n\n`);
}
