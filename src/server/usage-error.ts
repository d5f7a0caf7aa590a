/** A mistake that the person at the terminal can mend. Its message says how, and is shown without a stack. */
export class UsageError extends Error {}
