import type { Store } from "../../store/store.ts";

/** Makes a new link to a workspace's board, on the server at `url`. */
export async function newBoardLink(
  store: Store,
  workspace: number,
  url: string,
  now: number,
  reader?: string,
): Promise<{ id: string; link: string }> {
  const { id, token } = await store.boardLinks.create(workspace, now, reader);
  return { id, link: new URL(`/board?token=${token}`, url).href };
}

/** Makes a link that signs one browser in as an agent of the workspace's roster. */
export async function newSignInLink(
  store: Store,
  workspace: number,
  url: string,
  now: number,
  agent: string,
): Promise<{ id: string; link: string }> {
  const { id, token } = await store.signIns.create(workspace, agent, now);
  return { id, link: new URL(`/board/sign-in?token=${token}`, url).href };
}
