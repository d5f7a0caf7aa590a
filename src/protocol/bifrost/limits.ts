export const sessionLimits = {
  /** Code points of one message, or of one summary. */
  message: 8000,
  turns: 200,
  targets: 20,
  id: 100,
} as const;

export const sessionIdForm = /^[Bb][Ii][Ff][Rr][Oo][Ss][Tt][\p{L}\p{N}]+$/u;

export function codePointsIn(text: string): number {
  return [...text].length;
}
