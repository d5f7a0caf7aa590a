import { stripVTControlCharacters } from "node:util";

/** Where the runner says what it does. */
export interface Display {
  /** What an agent is doing now. */
  status(agent: string, text: string): void;
  /** Something that has happened. */
  event(agent: string, text: string): void;
  /** Prints lines as they are. They must be the caller's own words. */
  text(lines: string): void;
  close(): void;
}

export type Screen = Pick<NodeJS.WriteStream, "write"> & { isTTY?: boolean; rows?: number };

const maxLineLength = 400;

/** A program's words must not be able to steer the terminal, or pass for another line. */
function oneLine(text: string): string {
  const line = stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line;
}

function eventLine(agent: string, text: string, width: number): string {
  return `${new Date().toTimeString().slice(0, 8)}  ${oneLine(agent).padEnd(width)}  ${oneLine(text)}\n`;
}

/** One line for each event, and nothing else. */
export function plainDisplay(screen: Screen, agents: string[]): Display {
  const width = Math.max(...agents.map((agent) => agent.length));
  return {
    status() {},
    event: (agent, text) => void screen.write(eventLine(agent, text, width)),
    text: (lines) => void screen.write(`${lines}\n`),
    close() {},
  };
}

const [wrapOff, wrapOn, eraseBelow] = ["\x1b[?7l", "\x1b[?7h", "\x1b[J"];

/** The events scroll by above one live line for each agent. */
function liveDisplay(screen: Screen, agents: string[]): Display {
  const width = Math.max(...agents.map((agent) => agent.length));
  const lines = new Map<string, { text: string; since: number }>();
  let drawn = 0;

  function draw(above = ""): void {
    const all = [...lines].map(([agent, { text, since }]) => {
      const seconds = Math.floor((Date.now() - since) / 1000);
      const time = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
      return `${time.padStart(8)}  ${oneLine(agent).padEnd(width)}  ${oneLine(text)}`;
    });
    // A line that wrapped or scrolled out of sight could not be erased.
    const room = Math.max(1, (screen.rows || 24) - 4);
    const shown = all.length > room ? [...all.slice(0, room), `and ${all.length - room} more`] : all;
    const block = shown.length > 0 ? ["", ...shown] : [];
    const erase = drawn > 0 ? `\x1b[${drawn}F${eraseBelow}` : "";
    screen.write(`${erase}${above}${wrapOff}${block.map((line) => `${line}\n`).join("")}${wrapOn}`);
    drawn = block.length;
  }

  const ticker = setInterval(draw, 1000).unref();
  return {
    status(agent, text) {
      if (lines.get(agent)?.text === text) return;
      lines.set(agent, { text, since: Date.now() });
      draw();
    },
    event: (agent, text) => draw(eventLine(agent, text, width)),
    text: (text) => draw(`${text}\n`),
    close() {
      clearInterval(ticker);
      lines.clear();
      draw();
    },
  };
}

export function displayOn(screen: Screen, agents: string[]): Display {
  return (screen.isTTY && process.env.TERM !== "dumb" ? liveDisplay : plainDisplay)(screen, agents);
}
