import type { Installation, Repo } from "../model/repo.ts";
import type { Site } from "../model/site.ts";
import type { Account } from "../model/values.ts";

/** The many `<name>_url` fields that GitHub's schemas require and few clients read. */
export function links(base: string, names: string): Record<string, string> {
  const fields: Record<string, string> = {};
  for (const name of names.split(" ")) fields[`${name}_url`] = `${base}/${name}`;
  return fields;
}

export function userJson(world: Site, { id, login, type }: Account): object {
  const name = encodeURIComponent(login);
  const url = `${world.url}/users/${name}`;
  return {
    id,
    node_id: `U_${id}`,
    login,
    type,
    url,
    html_url: `${world.url}/${name}`,
    gravatar_id: "",
    site_admin: false,
    ...links(url, "avatar events followers following gists organizations received_events repos starred subscriptions"),
  };
}

export function profileJson(world: Site, account: Account): object {
  return {
    ...userJson(world, account),
    ...{ name: null, bio: null, blog: "", company: null, email: null, hireable: null, location: null },
    ...{ followers: 0, following: 0, public_gists: 0, public_repos: 0 },
    created_at: world.createdAt,
    updated_at: world.createdAt,
  };
}

/** The App behind an account, or null for a person. */
export function appJson(world: Site, account: Account): object | null {
  if (!account.app) return null;
  const { id, slug } = account.app;
  const { permissions, events } = account === world.bot ? world.app : { permissions: {}, events: [] };
  const page = `${world.url}/apps/${slug}`;
  return {
    id,
    node_id: `A_${id}`,
    slug,
    name: slug,
    client_id: `Iv1.${id}`,
    owner: userJson(world, { id: 1, login: "sandbox", type: "Organization" }),
    description: null,
    external_url: page,
    html_url: page,
    created_at: world.createdAt,
    updated_at: world.createdAt,
    permissions,
    events,
  };
}

export function installationJson({
  world,
  id,
  account,
  permissions,
  events,
  createdAt,
  suspendedAt,
}: Installation): object {
  return {
    id,
    app_id: world.app.appId,
    app_slug: world.app.slug,
    // GitHub's schema asks this account for the fields of a user and of an enterprise at once.
    account: {
      ...userJson(world, account),
      name: account.login,
      slug: account.login,
      created_at: null,
      updated_at: null,
    },
    target_id: account.id,
    target_type: account.type,
    single_file_name: null,
    repository_selection: "selected",
    access_tokens_url: `${world.url}/app/installations/${id}/access_tokens`,
    repositories_url: `${world.url}/installation/repositories`,
    html_url: `${world.url}/settings/installations/${id}`,
    events,
    permissions,
    created_at: createdAt,
    updated_at: createdAt,
    suspended_at: suspendedAt,
    suspended_by: suspendedAt && userJson(world, account),
  };
}

const repoLinks =
  "archive assignees blobs branches collaborators comments commits compare contents contributors deployments " +
  "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages " +
  "merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees";

export function repoJson(repo: Repo): object {
  return {
    id: repo.id,
    node_id: `R_${repo.id}`,
    name: repo.name,
    full_name: repo.fullName,
    owner: userJson(repo.world, repo.owner),
    private: repo.isPrivate,
    visibility: repo.isPrivate ? "private" : "public",
    default_branch: repo.defaultBranch,
    archived: repo.archived,
    url: repo.apiUrl,
    html_url: repo.htmlUrl,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
    pushed_at: repo.activity.at(-1)?.at ?? repo.createdAt,
    ...links(repo.apiUrl, repoLinks),
    ...links(repo.htmlUrl, "git ssh svn"),
    clone_url: `${repo.htmlUrl}.git`,
    ...{ description: null, homepage: null, language: null, license: null, mirror_url: null },
    ...{
      fork: repo.parent !== undefined,
      disabled: false,
      has_issues: true,
      has_downloads: false,
      has_projects: false,
    },
    ...{ has_wiki: false, has_pages: false, has_discussions: false },
    ...{ forks: 0, forks_count: 0, open_issues: 0, open_issues_count: 0, size: 0, network_count: 0 },
    ...{ stargazers_count: 0, watchers: 0, watchers_count: 0, subscribers_count: 0 },
  };
}
