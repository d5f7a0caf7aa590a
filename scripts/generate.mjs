// Run as `npm run generate`, after a change to the roster's schema or to anything that the Action imports.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as roster from "../dist/protocol/identity/roster.js";
import { actionBundle, editorSchema, root } from "./generated.mjs";

for (const [path, text] of Object.entries({ ...(await actionBundle()), ...editorSchema(roster) })) {
  writeFileSync(join(root, path), text);
  console.log(`${path}: ${Buffer.byteLength(text)} bytes`);
}
