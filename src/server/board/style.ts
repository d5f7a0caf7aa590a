export const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#c8402f"/>
<path d="M8 10v13M13.3 10v9M18.7 10v11M24 10v5" stroke="#fff" stroke-width="3" stroke-linecap="round"/></svg>`;

export const style = `
:root {
  color-scheme: light dark;
  --page: #f6f5f1; --surface: #fff; --well: #ecebe5; --line: #dddbd2; --edge: #8d8f94; --text: #22252a; --quiet: #5f646d;
  --brand: #c8402f; --good: #17693f; --busy: #1f5cb8; --warn: #8a5300; --bad: #b3261e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #131518; --surface: #20242a; --well: #191c20; --line: #323842; --edge: #6c7480; --text: #e7e9ec; --quiet: #9ea6b2;
    --brand: #ef7361; --good: #62d095; --busy: #85b5ff; --warn: #eab657; --bad: #ff9187;
  }
}
.good { --tone: var(--good) } .busy { --tone: var(--busy) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) }
.plain { --tone: var(--quiet) }
.kind-timeout { --kind: #e0a030 } .kind-content { --kind: #4a8fe0 } .kind-credential { --kind: #a070d8 }
.kind-lock-conflict { --kind: #2aa79b } .kind-bypass { --kind: #e0564a } .kind-other { --kind: #8a919c }

* { box-sizing: border-box }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 14px/1.55 system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif;
}
a { color: var(--busy); text-decoration: none }
a:hover, p > a, .meta a { text-decoration: underline }
.title a, .one-line a { text-decoration: none }
:focus-visible { outline: 2px solid var(--busy); outline-offset: 2px }
b { font-weight: 600; unicode-bidi: isolate }
h1 { margin: 0 0 16px; font-size: 22px; line-height: 1.3 }
h1 small { margin-left: 8px; font-size: 14px; font-weight: 400 }
h2 { margin: 0 0 12px; font-size: 14px }
p { margin: 0 0 8px }
small, time, .quiet, .number, .empty { color: var(--quiet) }
time { font-size: 12px }
time, .whole, .number, .key, th { white-space: nowrap }
code, pre { font: 12px/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; background: var(--well); border-radius: 5px }
code { padding: 1px 5px }
pre { margin: 0; padding: 10px 12px; white-space: pre-wrap }
blockquote { margin: 4px 0; white-space: pre-wrap }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 12px; margin: 8px 0 0; align-items: baseline }
dt { color: var(--quiet); font-size: 12px }
dd { margin: 0 }
ol, .chart { margin: 0; padding: 0; list-style: none }

header {
  display: flex; flex-wrap: wrap; align-items: center; gap: 0 32px; padding: 0 24px;
  background: var(--surface); border-bottom: 1px solid var(--line);
}
.brand { display: flex; align-items: center; gap: 10px; padding: 11px 0; max-width: 340px; min-width: 0; line-height: 1.25 }
.brand div { min-width: 0 }
.brand strong, .brand small { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.tabs { display: flex; align-self: stretch; gap: 0 22px }
.tabs a { display: flex; align-items: center; justify-content: center; padding: 9px 0; color: var(--quiet); white-space: nowrap; border-bottom: 2px solid transparent }
.tabs a:hover { color: var(--text); text-decoration: none }
.tabs [aria-current="true"] { color: var(--text); font-weight: 600; border-color: var(--brand) }
.skip { position: absolute; top: -60px; z-index: 2; padding: 10px 14px; background: var(--surface) }
.skip:focus { top: 0 }
footer { display: flex; flex-wrap: wrap; justify-content: center; align-items: center; gap: 8px 16px; padding: 0 14px 32px; color: var(--quiet) }
footer p { margin: 0 }
.language { padding: 10px 0; margin-left: auto; white-space: nowrap }
main { max-width: 1480px; margin: 0 auto; padding: 24px }
.alert, #stale, #moved { padding: 9px 14px; border-radius: 8px; color: var(--bad); background: color-mix(in srgb, var(--bad) 12%, var(--surface)) }
.alert { margin-bottom: 16px }
.alert a { color: inherit; text-decoration: underline }
.alert p:last-child { margin: 0 }
.lines { white-space: pre-wrap }
#stale, #moved { position: fixed; z-index: 1; inset: auto 16px 8px; text-align: center; box-shadow: 0 2px 12px #0004 }
#moved { padding: 0 }
#moved a { display: block; padding: 14px; color: inherit; font-weight: 600 }
.note { margin: 8px 0; padding: 6px 10px; border-radius: 6px; color: var(--warn); background: color-mix(in srgb, var(--warn) 9%, var(--surface)) }
.done, .calm { margin-bottom: 16px; padding: 14px 16px; border-radius: 10px; color: var(--good); background: color-mix(in srgb, var(--good) 9%, var(--surface)) }
.done a:not(.button) { padding: 4px 0; text-decoration: underline }
.done { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 14px }

.badge {
  display: inline-block; padding: 0 8px; border-radius: 10px; font-size: 12px; line-height: 20px; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, var(--surface));
}
.badges, .paths, .meta { display: flex; flex-wrap: wrap; gap: 4px }
.paths { display: inline-flex }
.meta { gap: 4px 16px; margin: -6px 0 16px; color: var(--quiet) }
.empty { margin: 0 }
.pager { display: flex; justify-content: center; gap: 24px; margin: 16px 0 }

h2.major { margin: 28px 0 12px; font-size: 18px }
h2 small { margin-left: 8px; font-size: 14px; font-weight: 400 }
.chips { display: flex; flex-wrap: wrap; gap: 6px; margin-bottom: 12px }
.chips a { padding: 5px 12px; border: 1px solid var(--line); border-radius: 16px; color: inherit; background: var(--surface) }
.chips [aria-current="true"] { border-color: var(--text); color: var(--surface); background: var(--text) }
.needs, .agents { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(290px, 100%), 1fr)); gap: 12px; margin-bottom: 12px }
.need { position: relative; padding: 12px 14px 6px; background: var(--surface); border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 10px }
.need:hover { border-color: var(--tone) }
.need .title { margin: 6px 0 2px; font-size: 15px; font-weight: 600 }
.need .title a { color: inherit }
.need .title a::after { content: ""; position: absolute; inset: 0 }
.agents .panel { margin: 0 }
.agent h2 { margin-bottom: 6px; font-size: 16px }
.agent .badges { margin-bottom: 8px }
.one-line { margin: 0; line-height: 28px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.rate { margin-top: 10px }
.rate progress { display: block; height: 6px; margin: 3px 0 }
.rest { margin: 10px 4px 2px; color: var(--quiet); font-size: 13px }
.columns { display: grid; grid-template-columns: repeat(5, minmax(0, 1fr)); gap: 12px }
.column { padding: 10px; border-radius: 12px; background: var(--well) }
.column h2 { display: flex; justify-content: space-between; margin: 2px 4px 0 }
.column .empty { padding: 16px 4px 8px }
.count { color: var(--quiet); font-weight: 400 }
.card, .panel, .stage { background: var(--surface); border: 1px solid var(--line); border-radius: 10px }
.card { display: block; margin-top: 10px; padding: 10px 12px 12px; color: inherit }
.card:hover { border-color: var(--busy); text-decoration: none }
.card.stalled { border-color: var(--bad) }
.card h3 { margin: 2px 0 6px; font-size: 14px; font-weight: 600; line-height: 1.4 }
.card p { color: var(--quiet); font-size: 13px }
.card p b { color: var(--text); font-weight: 500 }
.top { display: flex; justify-content: space-between; align-items: center; font-size: 12px }
.steps { display: flex; gap: 3px }
.steps i { width: 14px; height: 4px; border-radius: 2px; background: var(--tone, var(--line)) }

.steps .skipped { height: 0; margin-top: 1px; border-top: 2px dotted var(--line); background: none }

.panel { margin-bottom: 16px; padding: 16px 18px }
.notice { max-width: 520px; margin: 15vh auto }
.stages { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 12px; margin-bottom: 16px }
.stage { padding: 12px 14px; border-top: 3px solid var(--tone, var(--line)); font-size: 13px }
.stage h2 { margin-bottom: 6px }
.split { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: 0 16px; align-items: start }
.split.even { grid-template-columns: repeat(2, minmax(0, 1fr)); align-items: stretch }
.reasons { margin: 0; padding-left: 18px }
.line { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 12px }
.timeline li { position: relative; margin-left: 5px; padding: 0 0 12px 20px; border-left: 2px solid var(--line) }
.timeline li:last-child { padding-bottom: 0; border-color: transparent }
.timeline li::before {
  content: ""; position: absolute; left: -6px; top: 6px; width: 10px; height: 10px; border-radius: 50%;
  background: var(--tone, var(--quiet)); box-shadow: 0 0 0 3px var(--surface);
}
.detail { color: var(--quiet); font-size: 13px }

table { width: 100%; border-collapse: collapse }
th, td { padding: 8px 16px 8px 0; text-align: left; vertical-align: baseline }
th { color: var(--quiet); font-size: 12px; font-weight: 500 }
td { min-width: 6.5em; border-top: 1px solid var(--line) }
form[role="search"] { display: flex; gap: 8px; max-width: 560px; margin-bottom: 16px }
input, select, textarea, button, .button {
  min-height: 44px; padding: 9px 14px; font: inherit; color: var(--text); background: var(--surface);
  border: 1px solid var(--edge); border-radius: 9px;
}
input { flex: 1; min-width: 0 }
label { display: block; margin-bottom: 12px; color: var(--quiet); font-size: 13px }
label select, label textarea { display: block; width: 100%; margin-top: 4px; font-size: 16px; resize: vertical }
button, .button { display: inline-flex; justify-content: center; align-items: center; font-weight: 600; cursor: pointer }
form[role="search"] button { white-space: nowrap }
.button:hover { text-decoration: none }
.primary { --fill: var(--good) } .danger { --fill: var(--bad) }
.primary, .danger { border-color: var(--fill); color: var(--surface); background: var(--fill) }
[aria-busy] { opacity: .6; cursor: progress }
.pair { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px }
summary { cursor: pointer }
.acts { max-width: 640px }
.acts .panel { padding-bottom: 4px }
.acts form { padding-bottom: 12px }
.acts button, .notice button { width: 100%; min-height: 50px; font-size: 16px }
.acts button + p { margin: 6px 0 0; text-align: center; font-size: 13px }
.acts details { border-top: 1px solid var(--line) }
.acts summary { padding: 12px 0; font-size: 15px }
.notice form, .notice pre { margin: 16px 0 12px }

.graph { display: flex; margin-bottom: 12px }
.graph svg { flex: none }
.graph path { fill: none; stroke: var(--edge); stroke-width: 1.5 }
.graph circle { fill: var(--tone); stroke: var(--surface); stroke-width: 2 }
.graph circle.plain { fill: var(--surface); stroke: var(--edge); r: 5px }
.graph ol { flex: 1; min-width: 0 }
.graph li { height: 56px; padding-top: 13px; margin: 0 }
.graph .quiet { margin-top: -4px; line-height: 19px; font-size: 13px }
.acts form > details { margin-top: 12px }
.verdicts li + li { margin-top: 8px; padding-top: 8px; border-top: 1px solid var(--line) }
.said { margin-top: 6px; padding-left: 10px; border-left: 2px solid var(--line) }
.said blockquote { margin: 0 }
.file + .file { margin-top: 20px }
.file h3 { margin: 0 0 8px; font-size: 14px; font-weight: 400 }
.file h3 code { font-size: 13px; font-weight: 600 }
.diff > div, .diff details > div { padding: 0 0 0 10px; border-left: 3px solid transparent; white-space: pre-wrap; unicode-bidi: plaintext }
.diff.prose { max-width: 46em; font-size: 16px; line-height: 1.8 }
.diff.code { font: 12px/1.6 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; tab-size: 4 }
.diff > .changed { border-color: var(--busy) }
.diff summary { margin: 4px 0; padding: 8px 10px; border-radius: 6px; color: var(--quiet); background: var(--well); font: 13px system-ui, sans-serif }
ins { background: color-mix(in srgb, var(--good) 20%, var(--surface)); text-decoration-color: var(--good); text-underline-offset: 4px }
del { background: color-mix(in srgb, var(--bad) 14%, var(--surface)); text-decoration-color: var(--bad) }
.new .diff > .changed { border-color: var(--good) }
.new ins { background: none; text-decoration: none }

.chart li { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 6fr) 2.5em; gap: 12px; padding: 6px 0 }
.chart svg { display: block; width: 100%; height: 16px; margin-top: 3px; border-radius: 4px; background: var(--well) }
.chart rect { fill: var(--kind) }
.chart .key { display: inline-block; margin-right: 14px; color: var(--quiet); font-size: 12px }
.key i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; background: var(--kind) }
.total { text-align: right; font-weight: 600 }
.figure b { font-size: 28px }
.figure span { margin-left: 6px; color: var(--quiet) }
progress { width: 100%; height: 12px; appearance: none; overflow: hidden; border: 0; border-radius: 6px; background: var(--well) }
progress::-webkit-progress-bar { background: var(--well) }
progress::-webkit-progress-value { background: var(--tone, var(--busy)) }
progress::-moz-progress-bar { background: var(--tone, var(--busy)) }

@media (max-width: 1100px) {
  .columns, .stages { grid-template-columns: repeat(2, minmax(0, 1fr)) }
  .split, .split.even { grid-template-columns: minmax(0, 1fr) }
  .brand { flex: 1; max-width: none }
  .tabs { order: 3; width: 100% }
}
@media (max-width: 640px) {
  header { padding: 0 14px }
  main { padding: 16px 14px }
  input { font-size: 16px }
  .tabs { display: grid; grid-template-columns: repeat(4, auto); gap: 0 }
  body { font-size: 15px }
  .tabs { font-size: 14px }
  .panel { padding: 14px }
  .columns, .stages { grid-template-columns: minmax(0, 1fr) }
  .column .empty, thead { display: none }
  .chart li { grid-template-columns: minmax(0, 2fr) minmax(0, 4fr) 2em }
  table, tbody, tr { display: block }
  tr { padding: 8px 0; border-top: 1px solid var(--line) }
  td { display: grid; grid-template-columns: 5.5em minmax(0, 1fr); align-items: baseline; padding: 2px 0; border: 0 }
  td::before { content: attr(data-label); color: var(--quiet); font-size: 12px }
}
`;
