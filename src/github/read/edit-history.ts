import { z } from "zod";
import type { Instant } from "../../protocol/model/values.ts";
import type { RepoClient } from "../client/client.ts";
import { httpFailure, Postponed, rateLimitEnd } from "../client/errors.ts";
import { patienceMs } from "../client/lag-tolerance.ts";
import { stamp } from "../webhooks/schemas.ts";

export interface Revision {
  at: Instant;
  editor?: { login: string; id?: number };
  /** The whole text. Absent if it was purged. */
  text?: string;
}

export interface EditHistory {
  body?: string;
  /** Oldest first, from the first text on if `isWhole`. None if the text was never edited. */
  revisions: Revision[];
  isWhole: boolean;
}

const textsPerQuery = 50;
// Queries can be minutes apart, so time alone does not tell an outage from two stray faults.
const failuresToGiveUp = 5;
const query = `query Edits($ids: [ID!]!) { nodes(ids: $ids) { id ... on Comment { body lastEditedAt
  userContentEdits(first: 100) { totalCount nodes { editedAt deletedAt diff
    editor { login ... on User { databaseId } ... on Bot { databaseId } } } } } } }`;

const revisionSchema = z
  .object({
    editedAt: stamp,
    deletedAt: z.string().nullish(),
    diff: z.string().nullish(),
    editor: z.object({ login: z.string(), databaseId: z.number().nullish() }).nullish(),
  })
  .transform(
    ({ editedAt, deletedAt, diff, editor }): Revision => ({
      at: editedAt,
      editor: editor ? { login: editor.login, id: editor.databaseId ?? undefined } : undefined,
      text: deletedAt ? undefined : (diff ?? undefined),
    }),
  );
const nodeSchema = z.object({
  body: z.string().optional(),
  lastEditedAt: z.string().nullable(),
  userContentEdits: z.object({ totalCount: z.number().default(0), nodes: z.array(revisionSchema) }).nullish(),
});
const answerSchema = z
  .object({
    data: z.object({ nodes: z.array(z.unknown()) }).nullish(),
    errors: z.array(z.object({ type: z.string().nullish() })).nullish(),
  })
  .catch({});

function historyOf(node: unknown): EditHistory | undefined {
  const { data } = nodeSchema.safeParse(node);
  if (!data) return undefined;
  const { nodes = [], totalCount = 0 } = data.userContentEdits ?? {};
  if (nodes.length === 0) return data.lastEditedAt ? undefined : { body: data.body, revisions: [], isWhole: true };
  const revisions = nodes.toReversed().sort((a, b) => a.at - b.at);
  return { body: data.body, revisions, isWhole: nodes.length >= Math.max(totalCount, 2) };
}

/** None where GraphQL is absent or refuses, or has kept failing. */
async function nodesFor(client: RepoClient, ids: string[]): Promise<unknown[]> {
  const { github, address } = client;
  const failing = `GraphQL fails for ${address.name}`;
  try {
    // A rate limit can be a 403, which must not be taken for GraphQL not being offered.
    const ask = (): Promise<unknown> =>
      github.graphql(address.installation, query, { ids }).catch((error) => {
        if (rateLimitEnd(error, github.now())) return { errors: [{ type: "RATE_LIMITED" }] };
        throw error;
      });
    const asking = client.ifOffered("GraphQL", ask);
    const { data, errors } = answerSchema.parse(await asking);
    if (data || !errors?.some(({ type }) => type === "RATE_LIMITED")) {
      github.tolerance.drop(failing);
      return data?.nodes ?? [];
    }
  } catch (error) {
    if (error instanceof Postponed) throw error;
    const status = httpFailure(error)?.status ?? 0;
    const mayPass = (status >= 500 && status !== 501) || status === 401;
    if (!mayPass) return [];
  }
  github.tolerance.waitOut(failing, patienceMs.stepBack, failuresToGiveUp);
  return [];
}

/** By node id. A text whose history can't be read is left out. */
export async function readEditHistories(client: RepoClient, ids: string[]): Promise<Map<string, EditHistory>> {
  const histories = new Map<string, EditHistory>();
  const { tolerance } = client.github;
  let isEarly = false;
  for (let start = 0; start < ids.length; start += textsPerQuery) {
    const some = ids.slice(start, start + textsPerQuery);
    const nodes = await nodesFor(client, some);
    for (const [index, id] of some.entries()) {
      if (nodes[index] === null && !tolerance.hasLasted(`no history of ${id}`, patienceMs.absence)) isEarly = true;
      const history = historyOf(nodes[index]);
      if (history) histories.set(id, history);
    }
  }
  if (isEarly) throw tolerance.postponement("GraphQL does not know a text that REST lists");
  return histories;
}
