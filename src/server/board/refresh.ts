/** Runs in the browser. The pages are whole without it; it keeps them fresh and shows times in the reader's zone. */
export const refreshScript = `
const everyMs = 5000;
const patienceMs = 15000;
const live = document.getElementById("live");
const stale = document.getElementById("stale");
const clock = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });
let served = live?.innerHTML;

function showLocalTimes() {
  for (const time of live.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

function show(fresh) {
  // Replacing the text would drop a selection that somebody is about to copy.
  const selection = getSelection();
  if (fresh.innerHTML === served || (!selection.isCollapsed && selection.containsNode(live, true))) return;
  served = fresh.innerHTML;
  const { scrollX, scrollY } = window;
  const focused = live.contains(document.activeElement) && document.activeElement.href;
  live.replaceChildren(...fresh.childNodes);
  showLocalTimes();
  [...live.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  scrollTo(scrollX, scrollY);
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(patienceMs) });
  if (response.status === 401) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  stale.hidden = fresh !== null;
  if (fresh) show(fresh);
}

if (live) showLocalTimes();
while (live) {
  await new Promise((resolve) => setTimeout(resolve, everyMs));
  if (!document.hidden) await refresh().catch(() => (stale.hidden = false));
}
`;
