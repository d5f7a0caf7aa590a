import type { Command } from "commander";
import { connectionOf } from "../../client/agent.ts";
import { Backlog } from "../../client/bifrost/backlog.ts";
import { PaidanClient } from "../../client/client.ts";
import { processTerminal, report } from "../../client/terminal.ts";

async function serveMcp(): Promise<void> {
  const connection = connectionOf(processTerminal);
  const client = new PaidanClient(connection);
  const [{ createMcpServer }, { StdioServerTransport }] = await Promise.all([
    import("../../client/mcp.ts"),
    import("@modelcontextprotocol/sdk/server/stdio.js"),
  ]);
  const server = createMcpServer(client);
  await server.connect(new StdioServerTransport());
  process.stdin.once("end", () => void server.close());
  const backlog = new Backlog(client, connection.token, processTerminal);
  await backlog.flushInPassing();
  await backlog.showIncoming();
}

export function registerMcp(program: Command): void {
  program
    .command("mcp")
    .helpGroup("For agents:")
    .description("offer the agents' commands as MCP tools over standard input and output")
    .addHelpText("after", "\nEnvironment: PAIDAN_TOKEN is your token; PAIDAN_URL is the server.")
    .action(() =>
      serveMcp().catch((error: unknown) => {
        process.exitCode = report(error, false, processTerminal);
      }),
    );
}
