// Cuts GitHub's OpenAPI description down to the operations that the sandbox serves. The package is too large to be a
// dependency, so install @octokit/openapi somewhere else and pass the path of its generated/api.github.com.json.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const source = process.argv[2];
if (!source) {
  console.error("Usage: node scripts/extract-openapi.mjs <@octokit/openapi>/generated/api.github.com.json");
  process.exit(2);
}

const api = JSON.parse(readFileSync(source, "utf8"));
const packageRoot = join(dirname(source), "..");
const table = readFileSync(new URL("../src/sandbox/api/operations.ts", import.meta.url), "utf8");
const wanted = new Set(Array.from(table.matchAll(/^ {2}"([a-z-]+\/[a-z-]+)": \[/gm), (match) => match[1]));
const prose = /^(description|title|examples?|default|deprecated|discriminator|readOnly|nullable|x-.*)$/;
const schemas = {};

function resolve(node) {
  return node.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((parent, key) => parent[key], api)
    : node;
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

/** Turns an OpenAPI 3.0 schema into plain JSON Schema, and collects the schemas that it refers to. */
function convert(schema) {
  if (typeof schema !== "object") return schema;
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    if (!(name in schemas)) {
      schemas[name] = true; // Ends the recursion when a schema refers to itself.
      schemas[name] = convert(resolve(schema));
    }
    return { $ref: name };
  }
  const plain = Object.fromEntries(Object.entries(schema).filter(([key]) => !prose.test(key)));
  if (plain.properties) plain.properties = mapValues(plain.properties, convert);
  for (const key of ["items", "additionalProperties", "not"]) if (key in plain) plain[key] = convert(plain[key]);
  for (const key of ["allOf", "anyOf", "oneOf"]) if (key in plain) plain[key] = plain[key].map(convert);
  if (!schema.nullable) return plain;
  if (!plain.type || plain.allOf || plain.anyOf || plain.oneOf) return { anyOf: [{ type: "null" }, plain] };
  if (plain.enum) plain.enum = [...new Set([...plain.enum, null])];
  return { ...plain, type: [plain.type, "null"] };
}

function jsonSchema(holder) {
  const schema = resolve(holder).content?.["application/json"]?.schema;
  return schema ? convert(schema) : true;
}

const operations = {};
for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    if (!wanted.delete(operation.operationId)) continue;
    const query = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in === "query");
    operations[operation.operationId] = {
      method: method.toUpperCase(),
      path,
      query: Object.fromEntries(query.map((parameter) => [parameter.name, convert(parameter.schema)])),
      body: operation.requestBody && jsonSchema(operation.requestBody),
      responses: mapValues(operation.responses, jsonSchema),
    };
  }
}
if (wanted.size > 0) {
  console.error(`GitHub describes no such operations: ${[...wanted].join(", ")}`);
  process.exit(1);
}

const { name, version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
const fixture = { version: 1, source: `${name}@${version}`, operations, schemas };
const folder = new URL("../test/fixtures/openapi/", import.meta.url);
writeFileSync(new URL("github.json", folder), `${JSON.stringify(fixture)}\n`);
copyFileSync(join(packageRoot, "LICENSE"), new URL("LICENSE", folder));
console.log(`Wrote ${Object.keys(operations).length} operations from ${fixture.source}.`);
