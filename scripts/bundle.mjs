// The second half of `npm run build`. It replaces the files of dist/ that package.json ships with bundles, since Node
// takes longer to find and link a thousand modules than to run them, and most of a library's files are never loaded.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { licencesOf } from "./licences.mjs";
import { serverChunks } from "./server-chunks.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { files } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = files.flatMap((file) => /^dist\/(.+)\.js$/.exec(file)?.[1] ?? []);
const sourceOf = (entry) => [`src/${entry}.ts`, `src/${entry}.js`].find((path) => existsSync(join(root, path)));

/** Keeps `import.meta.url` at the module's own place in dist/, so that paths relative to it hold in any chunk. */
const ownPlace = {
  name: "own-place",
  transform: {
    filter: { id: { exclude: /node_modules/ }, code: "import.meta.url" },
    handler(code, id) {
      const place = relative(join(root, "src"), id).replaceAll(sep, "/").replace(/\.ts$/, ".js");
      for (const [, name] of code.matchAll(/new URL\("([^"]+)\.js", import\.meta\.url\)/g)) {
        const started = posix.join(posix.dirname(place), name);
        if (!entries.includes(started))
          this.error(`Add dist/${started}.js to "files" in package.json: ${place} runs it.`);
      }
      return code.replaceAll("import.meta.url", `new URL("<dist>/${place}", import.meta.url).href`);
    },
  },
  renderChunk: (code, { fileName }) => code.replaceAll("<dist>", posix.relative(posix.dirname(fileName), ".") || "."),
};

/**
 * Probot imports these whether it needs them or not, and they are slow to load. They serve its own logger, its own server and
 * its link to Redis, none of which paidan uses. A Probot that hosts paidan is another copy, and is whole.
 */
const unusedByProbot = {
  "@probot/pino": "export const getTransformStream = leftOut;",
  "npx-import-light": "export const npxImport = leftOut;",
  "pino-http": "export const pinoHttp = leftOut, startTime = undefined;",
  bottleneck: "export default { IORedisConnection: leftOut };",
};
const leanProbot = {
  name: "lean-probot",
  resolveId: (name, importer) =>
    Object.hasOwn(unusedByProbot, name) && /node_modules[\\/]probot[\\/]/.test(importer) ? `\0left-out:${name}` : null,
  load: {
    filter: { id: /^\0left-out:/ },
    handler(id) {
      const name = id.slice("\0left-out:".length);
      return `function leftOut() { throw new Error("${name} is not in paidan's bundle."); } ${unusedByProbot[name]}`;
    },
  },
};

rmSync(join(root, "dist/chunks"), { recursive: true, force: true });
const { output } = await build({
  cwd: root,
  input: Object.fromEntries(entries.map((entry) => [entry, sourceOf(entry)])),
  platform: "node",
  tsconfig: false,
  // libsql loads a binary for the machine. pg asks for the other only when told to.
  external: ["libsql", "pg-native"],
  plugins: [ownPlace, leanProbot],
  output: {
    dir: "dist",
    format: "esm",
    chunkFileNames: "chunks/[name]-[hash].js",
    codeSplitting: { groups: serverChunks },
    comments: false,
    // V8 keeps a file's text in memory, at two bytes a character unless all of it is Latin.
    charset: "ascii",
  },
});
writeFileSync(join(root, "dist/LICENSES.txt"), licencesOf(output.flatMap((chunk) => chunk.moduleIds)));
