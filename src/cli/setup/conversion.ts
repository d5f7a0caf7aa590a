import { createPrivateKey } from "node:crypto";
import type { Octokit } from "@octokit/rest";
import { z } from "zod";
import { oneLine } from "../../text/markdown.ts";

function isPrivateKey(pem: string): boolean {
  try {
    createPrivateKey(pem);
    return true;
  } catch {
    return false;
  }
}

const appSchema = z.object({
  id: z.int().positive(),
  name: z.string().optional(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string().refine(isPrivateKey),
  webhook_secret: z.string().nullish(),
});

export type RegisteredApp = z.infer<typeof appSchema>;

/** `isFinal` says that the same code can't work another time. */
export type Conversion = { app: RegisteredApp } | { cause: string; isFinal?: true };

interface Failure {
  response?: { status: number; data?: unknown };
  cause?: { name?: string; cause?: { code?: string } };
}

const notTheApi =
  "Check that GITHUB_API_URL or --github-url is right, and that no proxy or sign-in page is in the way.";

function failureOf({ response, cause }: Failure): Conversion {
  if (!response) {
    const why = cause?.name === "TimeoutError" ? "no answer in time" : (cause?.cause?.code ?? "no answer");
    return { cause: `GitHub could not be reached (${why}). Check the network, and HTTPS_PROXY if you need a proxy.` };
  }
  const { status, data } = response;
  const message = z.object({ message: z.string() }).safeParse(data).data?.message;
  if (status >= 500) return { cause: `GitHub, or a proxy before it, is in trouble (status ${status}). Wait a moment.` };
  if (message === undefined)
    return { cause: `The answer (status ${status}) did not come from GitHub's API. ${notTheApi}` };
  if (status === 404)
    return {
      cause: "GitHub does not know this registration: it is over an hour old, or was used already.",
      isFinal: true,
    };
  return { cause: `GitHub refused to hand over the App's credentials (status ${status}: ${oneLine(message, 200)}).` };
}

/** Trades the code from the browser for the App's credentials. No cause quotes an answer that may hold them. */
export async function convert(github: Octokit, code: string): Promise<Conversion> {
  let data: unknown;
  try {
    ({ data } = await github.rest.apps.createFromManifest({ code }));
  } catch (error) {
    return failureOf(error as Failure);
  }
  const app = appSchema.safeParse(data).data;
  const got = typeof data === "string" && data.trimStart().startsWith("<") ? "a web page" : "something else";
  return app ? { app } : { cause: `GitHub answered with ${got} in place of the App's credentials. ${notTheApi}` };
}
