import { randomBytes } from "node:crypto";
import { HttpError } from "../errors.ts";
import type { Manifest, World } from "../model/world.ts";

const MANIFEST_CODE_LIFE_MS = 3_600_000;

export function manifestCode(world: World, manifest: Manifest): string {
  if (!manifest.url) throw new HttpError(422, 'Invalid manifest: "url" wasn\'t supplied');
  const code = randomBytes(20).toString("hex");
  world.manifests.set(code, { manifest, expiresAt: world.now() + MANIFEST_CODE_LIFE_MS });
  return code;
}
