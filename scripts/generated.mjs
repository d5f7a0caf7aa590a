// The files that are made from the source and committed. A test compares them with these functions' results.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { rolldown } from "rolldown";
import { z } from "zod";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** A runner installs nothing for an Action, so it is one file, with the licences of what it takes in. */
export async function actionBundle() {
  const bundle = await rolldown({ input: "src/action/main.ts", cwd: root, platform: "node", tsconfig: false });
  const [chunk] = (await bundle.generate({ format: "esm", minify: true, comments: false })).output;
  await bundle.close();
  const packages = new Set(chunk.moduleIds.flatMap((id) => /node_modules[\\/]([^\\/]+)/.exec(id)?.[1] ?? []));
  const licences = [...packages].sort().map((name) => {
    const folder = join(root, "node_modules", name);
    const file = readdirSync(folder).find((each) => /^licen[sc]e/i.test(each));
    return `${name}\n\n${readFileSync(join(folder, file), "utf8")}`;
  });
  return {
    "action/index.mjs": `// Made from src/action/ by \`npm run generate\`. See LICENSES.txt for what it bundles.\n${chunk.code}\n`,
    "action/LICENSES.txt": licences.join("\n"),
  };
}

/** The server reads a key with nothing after it as left out. */
function allowBlanks(schema) {
  for (const [name, inner] of Object.entries(schema.properties ?? {})) {
    allowBlanks(inner);
    if (schema.required?.includes(name) || inner.type === undefined || "const" in inner) continue;
    inner.type = [...new Set([inner.type, "null"].flat())];
    inner.enum?.push(null);
  }
  if (schema.additionalProperties) allowBlanks(schema.additionalProperties);
  return schema;
}

export function editorSchema({ rosterSchema, hubPointerSchema }) {
  const form = (schema) => {
    const { $schema, ...json } = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    return allowBlanks(json);
  };
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: ".github/paidan.yml",
    description: "A hub's roster, or another repository's pointer to its hub.",
    anyOf: [form(rosterSchema), form(hubPointerSchema)],
  };
  return { "schema/paidan.schema.json": `${JSON.stringify(schema, null, 2)}\n` };
}
