import { expect, test } from "vitest";
import { setup } from "./setup.ts";

const query = `query Edits($ids: [ID!]!) { nodes(ids: $ids) { __typename ...edits } }
fragment edits on Comment {
  lastEditedAt
  editor { login }
  history: userContentEdits(first: 100) { nodes { diff editor { login ... on Bot { databaseId } } } }
}`;

test("the edit history of each kind of text is newest first, and ends with the first text", async () => {
  const { sandbox, clock, api, repo, lead, propose } = await setup();
  const other = sandbox.user("tidy[bot]");
  const pull = propose("work");
  const issue = lead.openIssue(repo, { title: "t", body: "one" });
  const [comment, review] = [lead.comment(pull, "one"), lead.approve(pull, { body: "one" })];
  const note = lead.commentOnDiff(pull, "one");
  const paths = ["issues/2", `issues/comments/${comment.id}`, "pulls/1/reviews", `pulls/comments/${note.id}`];
  const ids = await Promise.all(paths.map(async (path) => [(await api(`GET ${path}`)).json].flat()[0].node_id));
  const ask = async () => (await api("POST /graphql", { query, variables: { ids } })).json.data.nodes;
  const types = ["Issue", "IssueComment", "PullRequestReview", "PullRequestReviewComment"];
  const each = (fields: object) => types.map((type) => ({ __typename: type, ...fields }));
  expect(await ask()).toEqual(each({ lastEditedAt: null, editor: null, history: { nodes: [] } }));

  clock.now += 5000;
  other.editIssue(issue, { body: "two" });
  other.editComment(comment, "two");
  other.editReview(review, "two");
  other.editComment(note, "two");
  const nodes = [
    { diff: "two", editor: { login: "tidy", databaseId: other.id } },
    { diff: "one", editor: { login: "lead" } },
  ];
  expect(await ask()).toEqual(
    each({ lastEditedAt: "2030-01-01T00:00:05Z", editor: { login: "tidy" }, history: { nodes } }),
  );

  other.purgeHistory(comment);
  expect((await ask())[1].history.nodes).toEqual([nodes[0], { diff: null, editor: { login: "lead" } }]);
});

test("what is hidden is not found, and a wrong query is refused whole", async () => {
  const { sandbox, api, repo, lead } = await setup();
  const elsewhere = sandbox.createRepo("other/private", { installation: null });
  const ids = [elsewhere, repo].map((where) => `I_${lead.openIssue(where, { title: "t" }).id}`);
  expect((await api("POST /graphql", { query, variables: { ids } })).json).toMatchObject({
    data: { nodes: [null, { __typename: "Issue" }] },
    errors: [{ type: "NOT_FOUND", path: ["nodes", 0] }],
  });
  const refusal = async (fields: string) => {
    const text = `{ repository(owner: "acme", name: "hub") { issue(number: 1) { ${fields} } } }`;
    return (await api("POST /graphql", { query: text })).json.errors?.[0].message;
  };
  expect(await refusal("lastEditedAt")).toBeUndefined();
  expect(await refusal("editedBy")).toBe("Field 'editedBy' doesn't exist on type 'Issue'");
  expect(await refusal("userContentEdits { totalCount }")).toContain("`first` or `last`");
  expect(await refusal("author {")).toContain("Parse error");
});

test("GraphQL can be left out", async () => {
  const { api } = await setup({ graphql: false });
  expect((await api("POST /graphql", { query, variables: { ids: [] } })).status).toBe(404);
});
