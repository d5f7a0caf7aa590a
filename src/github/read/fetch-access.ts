import type { RepoClient } from "../client/client.ts";
import { Blocked } from "../client/errors.ts";

export async function readCloneUrl(repo: RepoClient): Promise<string> {
  return (await repo.read((rest, where) => rest.repos.get(where))).clone_url;
}

/** A token that can read the contents of this one repository, and nothing else. It lasts an hour. */
export async function makeReadToken({ github, address }: RepoClient): Promise<{ token: string; expiresAt: string }> {
  const { data } = await github.call(0, (rest) =>
    rest.apps.createInstallationAccessToken({
      installation_id: address.installation,
      repository_ids: [address.id],
      permissions: { contents: "read" },
    }),
  );
  // A token that can write would undo every rule, so GitHub's word on it is checked.
  if (Object.values(data.permissions ?? { unknown: "write" }).some((level) => level !== "read"))
    throw new Blocked("GitHub made a token that can do more than read.");
  return { token: data.token, expiresAt: new Date(data.expires_at).toISOString() };
}
