/** The runner can't start. Each line names one cause, and where it is. */
export class StartError extends Error {
  constructor(readonly lines: string[]) {
    super(lines.join("\n"));
  }
}
