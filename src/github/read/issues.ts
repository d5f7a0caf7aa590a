import { sameName } from "../../protocol/identity/roster.ts";
import type { RepoClient } from "../client/client.ts";
import { type IssueData, issueSchema } from "../webhooks/schemas.ts";

type Placed = Pick<IssueData, "repository_url">;

function repositoryOf({ repository_url }: Placed): string | undefined {
  return /\/repos\/([^/]+\/[^/]+)$/.exec(repository_url)?.[1];
}

/** True too just after a rename, until the new name is known. */
export function seemsElsewhere(client: RepoClient, issue: Placed): boolean {
  return !sameName(repositoryOf(issue) ?? client.address.name, client.address.name);
}

/** GitHub follows a transferred issue to its new repository, where it may even have the same number. */
export async function isElsewhere(client: RepoClient, issue: IssueData): Promise<boolean> {
  if (!seemsElsewhere(client, issue)) return false;
  const { full_name } = await client.read((rest, where) => rest.repos.get(where));
  return !sameName(repositoryOf(issue), full_name);
}

/** Undefined if it was deleted or transferred. */
export async function readIssue(client: RepoClient, issue_number: number): Promise<IssueData | undefined> {
  const reading = client.read((rest, where) => rest.issues.get({ ...where, issue_number }));
  const found = await client.unlessGone(`issue ${issue_number}`, reading);
  if (!found) {
    // A lost installation gives a lasting 404 too, and then nothing may be taken as read.
    await client.read((rest, where) => rest.repos.get(where));
    return undefined;
  }
  const issue = issueSchema.parse(found);
  return issue.number !== issue_number || (await isElsewhere(client, issue)) ? undefined : issue;
}
