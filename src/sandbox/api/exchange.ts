import type { z } from "zod";
import { found, HttpError, invalid } from "../errors.ts";
import type { Pull, Repo } from "../model/repo.ts";
import { type Account, toStamp } from "../model/values.ts";
import type { Credential, World } from "../model/world.ts";
import type { OperationId } from "./operations.ts";

export type Handlers = Partial<Record<OperationId, (exchange: Exchange) => object>>;

const MAX_PAGE_SIZE = 100;

/** One call as its handler sees it. The handler returns the body, and sets the status and headers here. */
export class Exchange {
  readonly headers: Record<string, string> = {};
  status = 200;
  accept = "";
  params: Record<string, string> = {};
  credential: Credential | undefined;
  target: Repo | undefined;

  constructor(
    readonly world: World,
    readonly url: URL,
    private readonly input: unknown,
  ) {}

  get repo(): Repo {
    return found(this.target);
  }

  get pull(): Pull {
    return this.repo.pull(this.id("pull_number"));
  }

  /** Whom the token speaks for. A workflow's token speaks for nobody. */
  get viewer(): Account | undefined {
    if (this.credential?.kind === "user") return this.credential.user;
    return this.credential?.kind === "installation" ? this.world.bot : undefined;
  }

  get actor(): Account {
    return found(this.viewer, "Resource not accessible by integration", 403);
  }

  get wantsRaw(): boolean {
    return /\.raw\b/.test(this.accept);
  }

  param(name: string): string {
    return found(this.params[name]);
  }

  id(name: string): number {
    return Number(this.param(name));
  }

  query(name: string): string | undefined {
    return this.url.searchParams.get(name) ?? undefined;
  }

  /** Whether a filter in the query is left out, or is one of these values. */
  allows(filter: string, ...values: string[]): boolean {
    return [undefined, ...values].includes(this.query(filter));
  }

  /** The `since` parameter as a stamp, or a string that sorts before every stamp. */
  since(): string {
    const text = this.query("since");
    if (text === undefined) return "";
    if (Number.isNaN(Date.parse(text))) throw invalid("Query", "since", "since must be an ISO 8601 time", "invalid");
    return toStamp(Date.parse(text));
  }

  body<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.input ?? {});
    if (parsed.success) return parsed.data;
    const faults = parsed.error.issues.map(({ path, message }) => `For '${path.join("/")}': ${message}.`);
    throw new HttpError(422, `Invalid request.\n\n${faults.join("\n")}`);
  }

  created(body: object): object {
    this.status = 201;
    return body;
  }

  noContent(): object {
    this.status = 204;
    return {};
  }

  get pageNumber(): number {
    return this.positive("page") ?? 1;
  }

  get pageSize(): number {
    return Math.min(this.positive("per_page") ?? 30, MAX_PAGE_SIZE);
  }

  /** Leaves out what is too new for a list to show. */
  listed<T extends { id: number }>(items: T[]): T[] {
    return items.filter(({ id }) => !this.world.lag.misses("listsMs", id));
  }

  /** Cuts out the page asked for, and links to the others. */
  page<T>(items: T[], size = this.pageSize): T[] {
    const page = this.pageNumber;
    const last = Math.ceil(items.length / size);
    this.link("page", { ...(page < last && { next: page + 1, last }), ...(page > 1 && { prev: page - 1, first: 1 }) });
    return items.slice((page - 1) * size, page * size);
  }

  link(parameter: string, targets: Record<string, number>): void {
    const links = Object.entries(targets).map(([relation, value]) => {
      const url = new URL(this.url);
      url.searchParams.set(parameter, String(value));
      return `<${url}>; rel="${relation}"`;
    });
    if (links.length > 0) this.headers.link = links.join(", ");
  }

  private positive(name: string): number | undefined {
    const value = Math.floor(Number(this.query(name)));
    return value > 0 ? value : undefined;
  }
}
