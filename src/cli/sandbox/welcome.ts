import type { Access, AgentAccess } from "./access.ts";
import { quoted } from "./shell.ts";

function tokenLines({ id, role, login, githubToken, paidanToken }: AgentAccess): string[] {
  const facts = [role !== id && role, login ? `@${login}` : "no GitHub login"].filter(Boolean);
  return [
    `  ${id} (${facts.join(", ")})`,
    ...(githubToken ? [`    GitHub  ${githubToken}`] : []),
    ...(paidanToken ? [`    paidan  ${paidanToken}`] : []),
  ];
}

/** A first stage, for a roster whose agents can use both GitHub and the command line. */
function firstStage({ agents, hub }: Access): string[] {
  const able = agents.filter(({ githubToken, paidanToken }) => githubToken && paidanToken);
  const [controller, worker] = ["controller", "worker"].map((wanted) => able.find(({ role }) => role === wanted));
  if (!controller || !worker) return [];
  const [owner, signer] = [worker, able.find(({ role }) => role === "verifier") ?? controller].map(({ id }) =>
    quoted(id),
  );
  return [
    `paidan dispatch 1 --agent ${owner} --task "Write a greeting" --output hello.md --signer ${signer}`,
    "",
    `become ${owner}`,
    "paidan inbox",
    "paidan ack 1",
    `git clone "$CLONE_URL" && cd ${hub.split("/")[1]} && git switch -c hello`,
    `echo "Hello, world." > hello.md && git add hello.md && git commit -m "Greet" && git push -u origin hello`,
    `github POST pulls '{"title": "Greet", "head": "hello", "base": "main", "body": "Task: #1"}' > /dev/null`,
    "paidan sign 1",
    "",
    `become ${signer}`,
    "paidan sign 1 && paidan lock 1",
    "",
    `become ${quoted(controller.id)}`,
    "paidan inbox",
  ];
}

/** What `paidan sandbox` prints when it is ready. */
export function welcome(access: Access, { lag, poll }: { lag: boolean; poll: boolean }): string {
  const commands = [
    `. ${quoted(access.envFile)}`,
    `github POST issues '{"title": "A greeting", "labels": ["task"]}' > /dev/null`,
    ...firstStage(access),
  ];
  const withheld = [
    "",
    "A pattern has no paidan token, and nor has an agent on a shared login, since its comments would then be refused.",
    "To make one, load the file below and run: paidan token create AGENT",
  ];
  return [
    `paidan is running ${poll ? "by polling" : "on webhooks"}, against a local stand-in for GitHub${lag ? " that lags" : ""}.`,
    "",
    `  GitHub API  ${access.githubApiUrl}`,
    ...access.repositories.map(({ cloneUrl }) => `  Clone URL   ${cloneUrl}`),
    `  paidan API  ${access.paidanUrl}`,
    `  Board       ${access.boardUrl}`,
    "",
    "Tokens. Git takes a GitHub token as the password, under any name.",
    "",
    ...[...access.agents, access.maintainer].flatMap(tokenLines),
    ...(access.agents.some(({ paidanToken }) => !paidanToken) ? withheld : []),
    "",
    "Try this in another terminal. The first line loads the values above and two shell functions: `become AGENT`",
    "chooses who you are, at first the controller, and `github METHOD PATH [JSON]` calls the hub's REST API with curl.",
    "",
    ...commands.map((command) => command && `  ${command}`),
    "",
    "Comments and checks will appear below. Press Ctrl-C to stop; nothing is kept.",
  ].join("\n");
}
