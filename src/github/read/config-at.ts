import { type Config, rosterPath } from "../../protocol/identity/roster.ts";
import type { RepoClient } from "../client/client.ts";
import { patienceMs } from "../client/lag-tolerance.ts";
import type { Git } from "./git.ts";

/** A 404 proves nothing, but a tree that lacks the file does. */
async function lacksRoster(client: RepoClient, commit: string): Promise<boolean> {
  let sha: string | undefined = commit;
  for (const name of rosterPath.split("/")) {
    const tree_sha: string = sha;
    const { tree } = await client.read((rest, where) => rest.git.getTree({ ...where, tree_sha }));
    sha = tree.find(({ path, type }) => path === name && (type === "tree" || rosterPath.endsWith(name)))?.sha;
    if (sha === undefined) return true;
  }
  return false;
}

/** The roster as one commit holds it, which no lag can change. With no commit, that of whatever branch is the default. */
export async function configAt(git: Git, client: RepoClient, commit: string | undefined): Promise<Config> {
  if (commit === undefined) return git.config(client);
  const key = `${client.address.id} ${commit}`;
  const known = git.configs.get(key);
  if (known) return known;
  const config = await git.config(client, commit);
  if (config.kind === "absent" && !(await client.unlessGone(`commit ${commit}`, lacksRoster(client, commit)))) {
    client.github.tolerance.waitOut(
      `the roster of ${client.address.name} is missing at ${commit}`,
      patienceMs.stepBack,
    );
    return config;
  }
  git.configs.set(key, config);
  return config;
}

/** For a commit of the bot's own records, which leaves the roster as it was. */
export function carryConfig(git: Git, repo: number, before: string, after: string): void {
  const config = git.configs.get(`${repo} ${before}`);
  if (config) git.configs.set(`${repo} ${after}`, config);
}
