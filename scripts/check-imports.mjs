// Refuses every import in src that the table below does not allow, and every circle of imports.
// Biome can do neither: it would pass a folder that nobody listed, and it does not follow `typeof import()`.
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";
import { parseAst } from "rolldown/parseAst";

/** For each entry of src, the others that it may import. Each row names only rows above it. */
const mayImport = {
  text: [],
  sandbox: [],
  protocol: [],
  api: ["protocol"],
  ledger: ["protocol"],
  syntax: ["protocol", "text"],
  render: ["protocol", "text"],
  client: ["api", "text"],
  runner: ["api", "client", "text"],
  store: ["ledger", "protocol"],
  action: ["ledger", "protocol", "text"],
  github: ["ledger", "protocol", "syntax", "text"],
  publish: ["github", "ledger", "protocol", "render", "store"],
  engine: ["github", "ledger", "protocol", "render", "store", "syntax", "text"],
  notify: ["protocol", "render", "store", "text"],
  server: ["api", "engine", "github", "notify", "protocol", "publish", "render", "store", "syntax", "text"],
  cli: [
    "api",
    "client",
    "github",
    "ledger",
    "notify",
    "protocol",
    "publish",
    "render",
    "runner",
    "sandbox",
    "server",
    "store",
    "syntax",
    "text",
  ],
  "index.ts": ["client", "protocol", "server", "syntax"],
};

/** These folders touch no network, file or database, so they get only these packages and none of Node's. */
const purePackages = {
  protocol: ["lru-cache", "parse-duration", "picomatch", "zod"],
  render: [],
};

/** A worker thread loads the file that it is given. That path is checked where it is written. */
const mayComputeImport = "text/worker-main.js";

const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

/** All that a file imports, in any form. A name that is computed comes out as undefined. */
function importsIn(node, names = new Set()) {
  if (typeof node !== "object" || node === null) return names;
  const source = node.source ?? (node.type === "TSExternalModuleReference" && node.expression);
  if (source?.type) names.add(source.value);
  // Such a path can also reach `require` or a worker thread.
  if (typeof node.value === "string" && /^\.\.?\/.*\.[cm]?[jt]s$/.test(node.value)) names.add(node.value);
  for (const child of Object.values(node)) importsIn(child, names);
  return names;
}

function resolve(file, name) {
  return posix.join(posix.dirname(file), name);
}

function faultOf(file, name) {
  const [folder] = file.split("/");
  if (name === undefined) return file === mayComputeImport ? undefined : "a computed import can't be checked";
  if (name.startsWith(".")) {
    const [target] = resolve(file, name).split("/");
    return target === folder || mayImport[folder].includes(target) ? undefined : `${folder} may not import ${name}`;
  }
  const owner = name.split("/", name.startsWith("@") ? 2 : 1).join("/");
  if (purePackages[folder]?.includes(owner) === false) return `${folder} is pure, and may not import ${name}`;
  // What the build bundles is a development dependency.
  const isKnown =
    name.startsWith("node:") ||
    owner in { ...dependencies, ...devDependencies } ||
    `@types/${owner}` in devDependencies;
  return isKnown ? undefined : `${name} is not a dependency`;
}

const imports = new Map();
const faults = [];
for (const path of readdirSync("src", { recursive: true }).sort()) {
  const file = path.replaceAll(sep, "/");
  if (!/\.[cm]?[jt]sx?$/.test(file)) continue;
  const names = [...importsIn(parseAst(readFileSync(`src/${file}`, "utf8"), { lang: "ts" }))];
  imports.set(
    file,
    names.filter((name) => name?.startsWith(".")).map((name) => resolve(file, name.replace(/\.js$/, ".ts"))),
  );
  const [folder] = file.split("/");
  const found = Object.hasOwn(mayImport, folder)
    ? names.flatMap((name) => faultOf(file, name) ?? [])
    : [`${folder} is not in the table`];
  faults.push(...found.map((fault) => `src/${file}: ${fault}`));
}

const visited = new Set();
function findCircles(file, trail) {
  if (trail.includes(file)) faults.push(`A circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const next of imports.get(file) ?? []) findCircles(next, [...trail, file]);
}
for (const file of imports.keys()) findCircles(file, []);

if (faults.length > 0) {
  console.error([...faults, "Move the code, or change the table in scripts/check-imports.mjs."].join("\n"));
  process.exitCode = 1;
}
