// The yardstick for webhooks: Probot's own middleware, with a handler that does nothing.
import { createServer } from "node:http";
import { createNodeMiddleware, Probot } from "probot";

const { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, GITHUB_API_URL, HOST, PORT } = process.env;
const probot = new Probot({
  appId: APP_ID,
  privateKey: PRIVATE_KEY,
  secret: WEBHOOK_SECRET,
  baseUrl: GITHUB_API_URL,
  logLevel: "warn",
});
const middleware = await createNodeMiddleware((app) => app.on("issue_comment", () => {}), { probot });
createServer((request, response) => middleware(request, response, () => response.writeHead(404).end())).listen(
  PORT,
  HOST,
);
