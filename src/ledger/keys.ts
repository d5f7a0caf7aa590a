import { createPublicKey, type KeyObject } from "node:crypto";
import { readFile } from "node:fs/promises";

/** Reads the public half of each PEM file, whichever half it holds. */
export function readKeys(files: string[]): Promise<KeyObject[]> {
  return Promise.all(
    files.map(async (file) => {
      const pem = await readFile(file, "utf8").catch((error: Error) => {
        throw new Error(`Can't read the key: ${error.message}`);
      });
      try {
        const key = createPublicKey(pem);
        if (key.asymmetricKeyType === "rsa") return key;
      } catch {
        // OpenSSL's own message names neither the file nor the cause.
      }
      throw new Error(`${file} is not an RSA key in PEM form. Give the App's .pem file, or its public half.`);
    }),
  );
}
