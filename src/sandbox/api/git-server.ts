import { mkdtempSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { HttpError } from "../errors.ts";
import type { Repo } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import type { World } from "../model/world.ts";
import { Mirror } from "../transport/mirror.ts";
import { FLUSH, packet } from "../transport/packets.ts";
import { receivePush } from "../transport/push.ts";
import { authorize, canSee, verifyToken } from "./access.ts";

const route = /^\/([\w-]+\/[\w.-]+?)(?:\.git)?\/(info\/refs\?service=)?git-(upload-pack|receive-pack)$/;

/** Git sends a token as the password under any name, or as the name alone. */
function tokenIn({ headers }: IncomingMessage): string | undefined {
  const [scheme, value = ""] = headers.authorization?.split(" ") ?? [];
  if (scheme?.toLowerCase() !== "basic") return value || undefined;
  const [name, password] = Buffer.from(value, "base64").toString().split(":");
  return password && password !== "x-oauth-basic" ? password : name;
}

/** The repository, and for a push, who makes it. Only reading a public repository needs no token. */
function requireRole(
  world: World,
  name: string,
  token: string | undefined,
  pushes: boolean,
): { repo: Repo; pusher?: Account } {
  const repo = world.repos.get(name.toLowerCase());
  if (repo && !repo.isPrivate && !pushes && !token) return { repo };
  const credential = verifyToken(world, token);
  if (!repo || !canSee(credential, repo)) throw new HttpError(404, "Repository not found.");
  authorize(credential, repo, "contents", pushes);
  return pushes ? { repo, pusher: credential.kind === "user" ? credential.user : world.bot } : { repo };
}

async function bodyOf(request: IncomingMessage): Promise<Buffer> {
  const bytes = await buffer(request);
  return request.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes;
}

/** Git's smart HTTP protocol: clone, fetch and push. Nothing touches the disk until git first calls. */
export class GitServer {
  private readonly mirrors = new Map<Repo, Mirror>();
  private readonly underWay = new Set<Promise<Buffer>>();
  private folder: string | undefined;

  constructor(private readonly world: World) {}

  /** False when the request is not git's. */
  async serve(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const [, name, lists, service] = route.exec(request.url ?? "") ?? [];
    if (!name || !service) return false;
    const answer = this.answer(request, name, service, lists !== undefined);
    this.underWay.add(answer);
    try {
      const bytes = await answer;
      const type = `application/x-git-${service}-${lists ? "advertisement" : "result"}`;
      response.writeHead(200, { "content-type": type, "cache-control": "no-cache" }).end(bytes);
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      const challenge = error.status === 401 && { "www-authenticate": 'Basic realm="GitHub"' };
      response.writeHead(error.status, { "content-type": "text/plain; charset=utf-8", ...challenge });
      response.end(`${error.message}\n`);
    } finally {
      this.underWay.delete(answer);
    }
    return true;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.underWay);
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  private async answer(request: IncomingMessage, name: string, service: string, lists: boolean): Promise<Buffer> {
    const body = await bodyOf(request);
    const { repo, pusher } = requireRole(this.world, name, tokenIn(request), service === "receive-pack");
    const mirror = this.mirrorOf(repo);
    if (pusher && !lists) return receivePush(repo, pusher, mirror, body);
    const args = [service, "--stateless-rpc", ...(lists ? ["--advertise-refs"] : []), "."];
    const env = { GIT_PROTOCOL: `${request.headers["git-protocol"] ?? ""}` };
    const printed = await mirror.use((git) => git(args, body, env));
    return lists ? Buffer.concat([packet(`# service=git-${service}\n`), FLUSH, printed]) : printed;
  }

  private mirrorOf(repo: Repo): Mirror {
    this.folder ??= mkdtempSync(join(tmpdir(), "paidan-git-"));
    const mirror = this.mirrors.get(repo) ?? new Mirror(repo, join(this.folder, `${repo.id}`));
    this.mirrors.set(repo, mirror);
    return mirror;
  }
}
