import { createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import type { LedgerHead } from "./chain.ts";

/** The App's word that one hub's ledger had this head, and so every entry up to it. */
export interface Seal extends LedgerHead {
  hub: number;
  key: string;
  signature: string;
}

/** The form that GitHub shows beside each of an App's keys. */
export function fingerprintOf(key: KeyObject): string {
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  const der = publicKey.export({ type: "spki", format: "der" });
  return `SHA256:${createHash("sha256").update(der).digest("base64")}`;
}

// The same key signs the App's tokens. Those hold no line break, so a seal can never pass for one.
function statement(hub: number, { seq, hash }: LedgerHead): Buffer {
  return Buffer.from(`paidan ledger seal v1\n${hub}\n${seq}\n${hash}\n`);
}

export function sealOf(privateKey: KeyObject, hub: number, { seq, hash }: LedgerHead): Seal {
  const signature = sign("sha256", statement(hub, { seq, hash }), privateKey).toString("base64");
  return { hub, seq, hash, key: fingerprintOf(privateKey), signature };
}

export function isSignedBy(seal: Seal, key: KeyObject): boolean {
  const signature = Buffer.from(seal.signature, "base64");
  // The decoder skips what it can't read, which would let a changed signature through.
  return signature.toString("base64") === seal.signature && verify("sha256", statement(seal.hub, seal), key, signature);
}
