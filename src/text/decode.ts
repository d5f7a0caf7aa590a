import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or UTF-16 with a byte-order mark, as text. Any other bytes give `undefined`. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const text = legacyHookDecode(bytes);
  // The decoder puts U+FFFD for what it can't read, but sound UTF-8 may hold that character too.
  return text.includes("\0") || (text.includes("\ufffd") && !isUtf8(bytes)) ? undefined : text;
}
