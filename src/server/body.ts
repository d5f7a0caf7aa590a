import type { HonoRequest } from "hono";

/** A request's body, or undefined if it is over the limit. Hono's own limit throws on a body of unstated length. */
export async function textWithin(request: HonoRequest, limit: number): Promise<string | undefined> {
  const stated = request.header("content-length");
  if (stated !== undefined) return Number(stated) > limit ? undefined : request.text();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.raw.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
