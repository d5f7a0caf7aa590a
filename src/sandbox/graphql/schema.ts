import type { Post } from "../model/post.ts";
import { Pull, type Repo, type Review, Thread } from "../model/repo.ts";
import type { Account, Revision, Stamp } from "../model/values.ts";
import type { World } from "../model/world.ts";
import { nodeId, typeOf } from "../shapes/nodes.ts";
import { GraphObject, Missing } from "./execute.ts";
import { QueryError } from "./parse.ts";

const MAX_PAGE = 100;
const MAX_REVISIONS = 100;

interface Paging {
  first?: number;
  last?: number;
  after?: string | null;
}

/** Unlike REST, GraphQL gives a bot's login without `[bot]`. */
function actor({ id, login, type }: Account): GraphObject {
  return new GraphObject([type, "Actor", "Node"], {
    id: `U_${id}`,
    databaseId: id,
    login: login.replace(/\[bot\]$/, ""),
  });
}

function connection(type: string, items: GraphObject[], { first, last, after }: Paging): GraphObject {
  const size = first ?? last;
  if (size === undefined || size > MAX_PAGE) {
    throw new QueryError(`You must provide a \`first\` or \`last\` value of at most ${MAX_PAGE} to paginate.`);
  }
  const start = first === undefined ? Math.max(0, items.length - size) : Number(after ?? 0);
  const nodes = items.slice(start, start + size);
  const end = start + nodes.length;
  return new GraphObject([`${type}Connection`], {
    totalCount: items.length,
    nodes,
    edges: nodes.map((node, index) => new GraphObject([`${type}Edge`], { node, cursor: `${start + index + 1}` })),
    pageInfo: new GraphObject(["PageInfo"], {
      hasPreviousPage: start > 0,
      hasNextPage: end < items.length,
      endCursor: nodes.length > 0 ? `${end}` : null,
    }),
  });
}

/** Newest first. It is empty until the first edit, and from then on ends with the text as it was created. */
function history(post: Post | Review, createdAt: Stamp): GraphObject[] {
  const { edits, author, body } = post;
  if (edits.length === 0) return [];
  const versions: Omit<Revision, "from">[] = [{ editor: author, at: createdAt }, ...edits];
  const entries = versions.map(({ editor, at }, index) => {
    // Each edit keeps the text that it replaced, and so the fate of that text too.
    const { from = body, purged } = edits[index] ?? {};
    return new GraphObject(["UserContentEdit", "Node"], {
      id: `UCE_${post.id}_${index}`,
      ...{ createdAt: at, editedAt: at, updatedAt: purged?.at ?? at, editor: actor(editor) },
      ...{ diff: purged ? null : from, deletedAt: purged?.at, deletedBy: purged && actor(purged.by) },
    });
  });
  return entries.reverse().slice(0, MAX_REVISIONS);
}

function postObject(post: Post | Review): GraphObject {
  const createdAt = "submittedAt" in post ? post.submittedAt : post.createdAt;
  const edit = post.edits.at(-1);
  return new GraphObject([typeOf(post), "Comment", "Node"], {
    ...{ id: nodeId(post), databaseId: post.id, fullDatabaseId: `${post.id}`, body: post.body },
    ...{ createdAt, publishedAt: createdAt, updatedAt: "updatedAt" in post ? post.updatedAt : (edit?.at ?? createdAt) },
    author: actor(post.author),
    editor: edit && actor(edit.editor),
    lastEditedAt: edit?.at,
    includesCreatedEdit: edit !== undefined,
    userContentEdits: (paging: Paging) => connection("UserContentEdit", history(post, createdAt), paging),
    ...(post instanceof Thread && { number: post.number, title: post.title }),
  });
}

function postIn(repo: Repo, id: number): Post | Review | undefined {
  const post = repo.comments.get(id) ?? repo.reviewComments.get(id) ?? repo.reviews.get(id);
  return post ?? repo.threads.find((thread) => thread.id === id && !thread.deleted);
}

function repository(repo: Repo): GraphObject {
  const thread =
    (kind: string, fits: (thread: Thread) => boolean) =>
    ({ number }: { number: number }): GraphObject | Missing => {
      const found = repo.threads[number - 1];
      if (found && !found.deleted && fits(found)) return postObject(found);
      return new Missing(`Could not resolve to ${kind} with the number of ${number}.`);
    };
  return new GraphObject(["Repository", "Node"], {
    ...{ id: `R_${repo.id}`, databaseId: repo.id, nameWithOwner: repo.fullName },
    issue: thread("an Issue", (each) => !(each instanceof Pull)),
    pullRequest: thread("a PullRequest", (each) => each instanceof Pull),
    issueOrPullRequest: thread("an issue or pull request", () => true),
  });
}

/** The part of GitHub's schema that tells who edited a text, and when. */
export function queryRoot(world: World, canSee: (repo: Repo) => boolean): GraphObject {
  function node(name: string): GraphObject | Missing {
    const id = Number(/_(\d+)$/.exec(name)?.[1]);
    const [post] = [...world.reposById.values()].filter(canSee).flatMap((repo) => postIn(repo, id) ?? []);
    if (post && nodeId(post) === name && !world.lag.misses("newMs", id)) return postObject(post);
    return new Missing(`Could not resolve to a node with the global id of '${name}'`);
  }
  return new GraphObject(["Query"], {
    node: ({ id }: { id: string }) => node(id),
    nodes: ({ ids }: { ids: string | string[] }) => {
      const list = [ids].flat();
      if (list.length > MAX_PAGE) throw new QueryError(`You may not provide more than ${MAX_PAGE} node ids.`);
      return list.map(node);
    },
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = world.repos.get(`${owner}/${name}`.toLowerCase());
      if (repo && canSee(repo)) return repository(repo);
      return new Missing(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
    },
  });
}
