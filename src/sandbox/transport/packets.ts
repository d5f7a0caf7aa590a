import { HttpError } from "../errors.ts";

/** Ends a list of packets. */
export const FLUSH = Buffer.from("0000");

const LENGTH_DIGITS = 4;
const MAX_BAND_BYTES = 65_515;

/** Git frames each message with its length, in four hexadecimal digits that count themselves. */
export function packet(content: string | Buffer): Buffer {
  const length = (Buffer.byteLength(content) + LENGTH_DIGITS).toString(16).padStart(LENGTH_DIGITS, "0");
  return Buffer.concat([Buffer.from(length), Buffer.from(content)]);
}

/** Band 1 carries the protocol, and band 2 what git shows after `remote:`. */
export function onBand(band: 1 | 2, content: Buffer): Buffer[] {
  const packets = [];
  for (let start = 0; start < content.length; start += MAX_BAND_BYTES) {
    packets.push(packet(Buffer.concat([Buffer.of(band), content.subarray(start, start + MAX_BAND_BYTES)])));
  }
  return packets;
}

/** The packets before the first flush, and the bytes after it. */
export function readPackets(bytes: Buffer): { lines: string[]; rest: Buffer } {
  const lines = [];
  for (let start = 0; ; ) {
    const length = Number(`0x${bytes.toString("latin1", start, start + LENGTH_DIGITS)}`);
    if (length === 0) return { lines, rest: bytes.subarray(start + LENGTH_DIGITS) };
    if (!(length >= LENGTH_DIGITS)) throw new HttpError(400, "This is not a request that git would send.");
    lines.push(bytes.toString("utf8", start + LENGTH_DIGITS, start + length));
    start += length;
  }
}
