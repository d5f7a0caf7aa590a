// Left alone, the bundler makes a chunk for each set of commands that shares a module. The server's start then has 90
// files to find and link. This gives it a few, in layers, so that a small command still loads only the first of them.
import { fileURLToPath } from "node:url";

const starting = ["server/settings.ts", "server/service.ts", "server/service-parts.ts"];

/** A layer holds the modules of the server's start that these files import too, unless an earlier layer has them. */
const layers = {
  basics: ["cli/paidan.ts", "cli/bifrost.ts", "cli/commands/agent.ts", "cli/commands/plan.ts"],
  parser: ["index.ts", "render/problems.ts", "text/decode.ts"],
  model: ["client/mcp.ts", "ledger/clone.ts", "ledger/verify.ts", "cli/verify/files.ts", "cli/verify/show-files.ts"],
  settings: ["cli/work/run.ts", "server/settings.ts"],
  runtime: ["server/service.ts"],
  service: starting,
};

/** The files and all that they import, `import()` aside. */
function loadedWith(files, graph) {
  const ids = new Set(files.map((file) => fileURLToPath(new URL(`../src/${file}`, import.meta.url))));
  for (const id of ids)
    if (!graph.getModuleInfo(id)) throw new Error(`A layer names ${id}, which is not in the bundle.`);
  for (const id of ids) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) ids.add(imported);
  return ids;
}

export const serverChunks = Object.entries(layers).map(([layer, files], index, all) => {
  let sets;
  return {
    debugName: layer,
    priority: all.length - index,
    name(id, graph) {
      sets ??= [starting, files].map((roots) => loadedWith(roots, graph));
      return sets.every((ids) => ids.has(id)) ? layer : null;
    },
  };
});
