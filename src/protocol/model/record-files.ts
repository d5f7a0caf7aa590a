/** The bot's own folder. All else that it writes stands between markers, in files that people edit too. */
export const botFolder = ".paidan";
export const ledgerFolder = `${botFolder}/ledger`;
export const archiveFolder = `${botFolder}/archive`;

/** Where each record file is. The names are stored, in notes and in the paths of archive files. */
export const recordFiles = {
  OVERVIEW: { path: "OVERVIEW.md", repository: "hub", mayBeOutput: false },
  COORDINATION: { path: "COORDINATION.md", repository: "hub", mayBeOutput: false },
  README: { path: "README.md", repository: "hub", mayBeOutput: true },
  LESSONS: { path: "LESSONS.md", repository: "memory", mayBeOutput: true },
} as const;

export type RecordName = keyof typeof recordFiles;
export type HubRecordName = Exclude<RecordName, "LESSONS">;

export const recordNames = Object.keys(recordFiles) as RecordName[];
export const hubRecordNames = recordNames.filter(
  (name): name is HubRecordName => recordFiles[name].repository === "hub",
);
export const hubRecordPaths: string[] = hubRecordNames.map((name) => recordFiles[name].path);

/** The hub's record files that no dispatch may name as an output. */
export const protectedRecordPaths: string[] = hubRecordNames.flatMap((name) =>
  recordFiles[name].mayBeOutput ? [] : [recordFiles[name].path],
);
