import { sameName } from "../protocol/roster.ts";
import type { Database } from "./schema.ts";

export class Tokens {
  constructor(private readonly db: Database) {}

  async exists(workspace: number, agent: string): Promise<boolean> {
    const live = this.db
      .selectFrom("tokens")
      .select("agent")
      .where("workspace", "=", workspace)
      .where("revoked_at", "is", null);
    return (await live.execute()).some((token) => sameName(token.agent, agent));
  }
}
