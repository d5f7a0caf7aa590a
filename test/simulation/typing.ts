// How agents really type. Each form is given a one-line command.

const plain = (command) => command;

/** These all mean the command. */
export const dressings = [
  plain,
  plain,
  plain,
  (command) => `\`${command}\``,
  (command) => `\`\`\`\n${command}\n\`\`\`\n\n<!-- sent by a tool -->`,
  (command) => `<think>\n\n/reject 也许不行\n\n</think>\n\n${command}`,
  (command) => `> /cancel\r\n\r\n${command}\r\n\r\n以上。`,
  (command) => command.replace("/", "／"),
];

/** These mean it only for `/ack`. */
export const ackDressings = [...dressings, (command) => `${command}\\n开始写`, (command) => `✅ ${command}`];

/** These hide commands, which must not be obeyed. */
export const hidings = [
  (commands) => `<think>\n\n${commands}\n\n</think>\n\n还不行`,
  (commands) => `<details><summary>草稿</summary>\n\n${commands}\n\n</details>\n\n再看看`,
  (commands) => `<!--\n${commands}\n-->\n再看看`,
  (commands) => `${commands.replace(/^/gm, "> ")}\n\nnot yet`,
];

export const behindLabel = (command) => `**结论：** ${command}`;

/** These read like a rejection, and can't be obeyed as one. */
export const doubts = [behindLabel("/reject 太短"), "❌ /reject 太短", "/reject", "/reject --hard 太短"];

/** Ways to name the stage that a rejection goes back to. */
export const targets = [(stage) => `--to ${stage[0]}`, (stage) => `to ${stage[0]}:`, (stage) => `to=${stage}`];
