import type { Store } from "../../store/store.ts";

/** Makes a new link to a workspace's board, on the server at `url`. */
export async function newBoardLink(
  store: Store,
  workspace: number,
  url: string,
  now: number,
): Promise<{ id: string; link: string }> {
  const { id, token } = await store.boardLinks.create(workspace, now);
  return { id, link: new URL(`/board?token=${token}`, url).href };
}
