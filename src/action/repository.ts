import { setTimeout as sleep } from "node:timers/promises";

const timeoutMs = 30_000;
const retryWaitsMs = [500, 2000];
export const pageSize = 100;

type Query = Record<string, string | number>;

interface Listing {
  tree: { path: string; type: string; mode: string; sha: string }[];
  truncated: boolean;
}

class Missing extends Error {}

/** Reads one repository through the REST API. Octokit would double the size of the bundle for these few calls. */
export class Repository {
  constructor(
    private readonly apiUrl: string,
    readonly name: string,
    private readonly token: string,
  ) {}

  async #fetch(url: string): Promise<Response> {
    const headers = {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${this.token}`,
      "x-github-api-version": "2022-11-28",
    };
    const send = (): Promise<Response> => fetch(url, { headers, signal: AbortSignal.timeout(timeoutMs) });
    for (const waitMs of retryWaitsMs) {
      const response = await send().catch(() => undefined);
      if (response && response.status < 500) return response;
      await response?.body?.cancel();
      await sleep(waitMs);
    }
    return send().catch((error: Error) => {
      throw new Error(`${this.apiUrl} did not answer (${error.message}). Run the job again.`);
    });
  }

  async get<Data>(path: string, query: Query = {}): Promise<Data> {
    const search = new URLSearchParams(
      Object.entries(query).map(([name, value]): [string, string] => [name, `${value}`]),
    );
    const response = await this.#fetch(`${this.apiUrl}/repos/${this.name}${path}?${search}`);
    if (response.ok) return (await response.json()) as Data;
    const { status } = response;
    const said = ((await response.json().catch(() => ({}))) as { message?: string }).message ?? response.statusText;
    const remedy =
      [401, 403, 404].includes(status) && !/rate limit/i.test(said)
        ? "Check that it exists, and that the token may read checks, contents and pull-requests there."
        : "Run the job again later.";
    throw new (status === 404 ? Missing : Error)(
      `GitHub answered ${status} (${said}) for ${this.name}${path}. ${remedy}`,
    );
  }

  async find<Data>(path: string): Promise<Data | undefined> {
    try {
      return await this.get<Data>(path);
    } catch (error) {
      if (error instanceof Missing) return undefined;
      throw error;
    }
  }

  async entries(tree: string): Promise<Listing["tree"]> {
    const listing = await this.get<Listing>(`/git/trees/${tree}`);
    if (listing.truncated) throw new Error(`A folder of ${this.name} has more entries than GitHub lists.`);
    return listing.tree;
  }

  /** Every file under a tree or commit, with its blob in the form that signatures hold. */
  async files(tree: string, folder = "", files = new Map<string, string>()): Promise<Map<string, string>> {
    const whole = await this.get<Listing>(`/git/trees/${tree}`, { recursive: 1 });
    for (const { path, type, sha, mode } of whole.truncated ? await this.entries(tree) : whole.tree) {
      if (type !== "tree") files.set(folder + path, mode === "100644" ? sha : `${sha}:${mode}`);
      else if (whole.truncated) await this.files(sha, `${folder}${path}/`, files);
    }
    return files;
  }
}
