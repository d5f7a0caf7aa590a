import { currentVersions, type SignedFile, type SignedVersion, signedFilesIn } from "../../ledger/signed-files.ts";
import type { Verified } from "../../ledger/verify.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { matcher } from "../../protocol/model/paths.ts";
import { botFolder, hubRecordPaths } from "../../protocol/model/record-files.ts";
import { UsageError } from "../../server/usage-error.ts";
import { blobsOf, pathsIn } from "./checkout.ts";

export interface FileReport extends Partial<SignedVersion> {
  repository: string;
  path: string;
  /** `unsigned`: no finished task changed it. `unchecked`: a submodule, or a file of a repository with no clone here. */
  status: "signed" | "differs" | "missing" | "unsigned" | "unchecked";
  /** The file is as this earlier task signed it. */
  matchesTask?: number;
}

export interface Clone {
  repository: string;
  folder: string;
}

const isRecord = matcher([...hubRecordPaths, botFolder]);

type Finding = Omit<FileReport, "repository" | "path">;

/** `blobs` is undefined if there is no such file. Nothing is found where nothing is there, and nothing should be. */
function compare(file: SignedFile, blobs: string[] | undefined): Finding | undefined {
  const fits = ({ blob }: SignedVersion): boolean => (blob === null ? !blobs : (blobs?.includes(blob) ?? false));
  const current = currentVersions(file);
  const signed = current.findLast((version) => version.merged && fits(version)) ?? current.findLast(fits);
  if (signed) return blobs && { status: "signed", ...signed };
  const expected = current.findLast(({ merged }) => merged);
  if (!expected) return blobs && { status: "unsigned" };
  if (expected.blob?.endsWith(":160000")) return { status: "unchecked", ...expected };
  if (!blobs) return { status: "missing", ...expected };
  return { status: "differs", ...expected, matchesTask: file.versions.findLast(fits)?.task };
}

async function reportsOn(signed: SignedFile[], { repository, folder }: Clone, isHub: boolean): Promise<FileReport[]> {
  // A file system may spell a name in another Unicode form than git does.
  const left = new Map((await pathsIn(folder)).map((path) => [path, path.normalize()]));
  const spelt = new Map([...left].map(([path, normal]) => [normal, path]));
  const reports: FileReport[] = [];
  for (const file of signed) {
    const found = left.has(file.path) ? file.path : spelt.get(file.path.normalize());
    if (found !== undefined) left.delete(found);
    const finding = compare(file, found === undefined ? undefined : await blobsOf(folder, found));
    if (finding) reports.push({ repository, path: file.path, ...finding });
  }
  const others = [...left.keys()].filter((path) => !(isHub && isRecord(path))).sort();
  return [...reports, ...others.map((path): FileReport => ({ repository, path, status: "unsigned" }))];
}

/** The latest name of every repository that the workspace has had. */
function namesIn({ entries }: Verified): Map<number, string> {
  const linked = entries.flatMap(({ event }) =>
    event.type === "RepositoriesLinked" ? [event.hub, ...event.content] : [],
  );
  return new Map(linked.map(({ id, name }) => [id, name]));
}

/** Compares the files of each clone with what was signed. The hub's are in `hubFolder`, unless a clone is named for it. */
export async function checkFiles(ledger: Verified, hubFolder: string, clones: Clone[]): Promise<FileReport[]> {
  const [names, signed] = [namesIn(ledger), await signedFilesIn(ledger)];
  const stranger = clones.find(({ repository }) => ![...names.values()].some((name) => sameName(name, repository)));
  if (stranger)
    throw new UsageError(
      `${stranger.repository} is not in this workspace, which has ${[...names.values()].join(", ")}.`,
    );
  const reports: FileReport[][] = [];
  for (const [id, repository] of names) {
    const [files, isHub] = [signed.filter(({ repo }) => repo === id), id === ledger.hub?.id];
    const folder =
      clones.findLast((clone) => sameName(clone.repository, repository))?.folder ?? (isHub ? hubFolder : undefined);
    if (folder !== undefined) {
      reports.push(await reportsOn(files, { repository, folder }, isHub));
      continue;
    }
    const standing = files.flatMap((file) => {
      const version = currentVersions(file).findLast(({ merged }) => merged);
      return version?.blob ? [{ repository, path: file.path, status: "unchecked" as const, ...version }] : [];
    });
    reports.push(standing);
  }
  return reports.flat();
}

export function isAmiss({ status }: FileReport): boolean {
  return status === "differs" || status === "missing";
}
