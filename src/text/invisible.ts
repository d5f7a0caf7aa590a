/** Characters that show as nothing, or turn the text round, could hide from a signer what is being signed. */
const invisible = String.raw`[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]`;
/** Those that are left as they are: where they lay out text, or shape an emoji, a keycap or an Arabic or Indic word. */
const shaping = [
  String.raw`[\t\n]`,
  String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]`,
  String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})`,
  String.raw`(?<=[\d#*])\ufe0f(?=\u20e3)`,
  String.raw`(?<=[\u0600-\u0dff])[\u200c\u200d]`,
];
const unseen = new RegExp(`(?=${invisible})(?!${shaping.join("|")}).`, "gsu");

function codeOf(character: string): string {
  return `⟦U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟧`;
}

/** The text with a code such as ⟦U+202E⟧ in place of each invisible character. */
export function visible(text: string): string {
  return text.replace(unseen, codeOf);
}

/** For a name, in which a tab or a line end would pass for a space. */
export function visibleName(name: string): string {
  return visible(name).replace(/[\t\n]/g, codeOf);
}
