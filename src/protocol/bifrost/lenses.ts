import type { Language } from "../identity/roster.ts";
import { type Lens, lenses } from "../model/requests.ts";

interface LensSpec {
  asks: Record<Language, string>;
  /** docs/reference/bifrost.md lists them. An English one matches the start of a word. */
  keywords: string[];
}

export const lensTable: Record<Lens, LensSpec> = {
  溯本: {
    asks: { zh: "它是怎么来的?", en: "How did it come about?" },
    keywords: ["为什么", "起源", "由来", "历史", "根因", "原因", "当初", "why", "origin", "history", "root cause"],
  },
  观实: {
    asks: { zh: "数据说明了什么?", en: "What does the data show?" },
    keywords: ["数据", "指标", "现状", "证据", "日志", "实测", "data", "metric", "evidence", "measure", "benchmark"],
  },
  破执: {
    asks: { zh: "我们默认了什么?", en: "What are we assuming?" },
    keywords: [
      "假设",
      "前提",
      "一定",
      "必须",
      "真的",
      "盲点",
      "卡住",
      "assum",
      "must",
      "really",
      "blind spot",
      "stuck",
    ],
  },
  承道: {
    asks: { zh: "什么值得留下?", en: "What should we keep?" },
    keywords: ["保留", "传承", "沉淀", "原则", "经验", "长期", "keep", "preserve", "principle", "lesson", "long-term"],
  },
};

/** The lens with the most keywords in the message; of equals, the first. */
export function lensFor(message: string, fallback: Lens = "观实"): Lens {
  const text = message.normalize("NFKC").toLowerCase();
  const holds = (word: string): boolean =>
    /^[a-z]/.test(word) ? new RegExp(`\\b${word}`).test(text) : text.includes(word);
  const counts = lenses.map((lens) => lensTable[lens].keywords.filter(holds).length);
  const most = Math.max(...counts);
  return (most > 0 && lenses[counts.indexOf(most)]) || fallback;
}
