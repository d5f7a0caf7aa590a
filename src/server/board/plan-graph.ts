import { html } from "hono/html";
import type { Html } from "./page-request.ts";
import type { Tone } from "./parts.ts";

export interface GraphRow {
  id: string;
  waitsFor: string[];
  /** The length of the longest chain before it. */
  level: number;
  tone: Tone;
  title: Html | string;
  detail: Html | string;
}

/** The style sheet gives the rows the same height. */
const rowHeight = 56;
const widestLane = 30;
const widestGraph = 96;
const margin = 8;

/**
 * A task to a row, with lines to those that it waits for, so that it fits a phone however many run side by side.
 * `rows` must be in the order of their levels. Lines may share a track, so each row's text must name its waits too.
 */
export function planGraph(rows: GraphRow[]): Html {
  const deepest = Math.max(1, ...rows.map(({ level }) => level));
  const lane = Math.min(widestLane, widestGraph / deepest);
  const round = (value: number): number => Math.round(value * 10) / 10;
  const places = new Map(
    rows.map(({ id, level }, index) => [id, { x: round(margin + level * lane), y: (index + 0.5) * rowHeight }]),
  );
  const [reach, turn] = [round(lane / 2), round(Math.min(8, lane / 2))];
  const lowest = new Map<string, number>();
  const branches = rows.flatMap(({ id, waitsFor }) => {
    const { x = 0, y = 0 } = places.get(id) ?? {};
    for (const source of waitsFor) lowest.set(source, y);
    const tracks = new Set(waitsFor.flatMap((source) => places.get(source)?.x ?? []));
    return [...tracks].map((from) => `M${round(from + reach)} ${y - turn}q0 ${turn} ${turn} ${turn}H${x}`);
  });
  const trunks = [...lowest].flatMap(([id, bottom]) => {
    const from = places.get(id);
    return from ? `M${from.x} ${from.y}h${round(reach - turn)}q${turn} 0 ${turn} ${turn}V${bottom - turn}` : [];
  });
  const dots = rows.map(
    ({ id, tone }) => html`<circle class="${tone}" cx="${places.get(id)?.x}" cy="${places.get(id)?.y}" r="6"></circle>`,
  );
  const width = Math.ceil(Math.max(0, ...[...places.values()].map(({ x }) => x)) + 2 * margin);
  return html`<div class="graph"><svg width="${width}" height="${rows.length * rowHeight}" aria-hidden="true">
      <path d="${[...trunks, ...branches].join("")}"></path>${dots}</svg>
    <ol>${rows.map(({ title, detail }) => html`<li><p class="one-line">${title}</p><p class="one-line quiet">${detail}</p></li>`)}</ol></div>`;
}
