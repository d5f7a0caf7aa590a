/** Runs in the browser. The pages are whole without it; it keeps them fresh and shows times in the reader's zone. */
export const refreshScript = `
const everyMs = 5000;
const patienceMs = 15000;
const parts = [...document.querySelectorAll("[data-live]")];
const [stale, moved, still] = ["stale", "moved", "still"].map((id) => document.getElementById(id));
const clock = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });
const served = new Map(parts.map((part) => [part, part.innerHTML]));

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

function show(part, fresh) {
  // Replacing the text would drop a selection that somebody is about to copy.
  const selection = getSelection();
  const isSelected = selection.toString().trim() !== "" && selection.containsNode(part, true);
  if (fresh.innerHTML === served.get(part) || isSelected) return;
  served.set(part, fresh.innerHTML);
  const { scrollX, scrollY } = window;
  const links = () => [...part.querySelectorAll("a")];
  const focused = links().find((link) => link === document.activeElement);
  const alike = () => links().filter((link) => link.href === focused?.href);
  const place = alike().indexOf(focused);
  part.replaceChildren(...fresh.childNodes);
  showLocalTimes();
  (alike()[place] ?? alike()[0])?.focus({ preventScroll: true });
  scrollTo(scrollX, scrollY);
}

async function refresh() {
  const response = await fetch(location.href, { headers: { "paidan-refresh": "1" }, signal: AbortSignal.timeout(patienceMs) });
  // Reloading would send again a form that this page is the answer to.
  if (response.status === 401) return location.replace(location.pathname + location.search);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  stale.hidden = fresh.getElementById("live") !== null;
  if (!stale.hidden) return;
  // What somebody is deciding on is never swapped under their thumb.
  moved.hidden = fresh.getElementById("still").dataset.shows === still.dataset.shows;
  for (const part of parts) show(part, fresh.getElementById(part.id));
}

// A second tap would drop the answer to the first.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (performance.now() - sentAt < patienceMs) return event.preventDefault();
  sentAt = performance.now();
  event.submitter?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => (sentAt = -Infinity));

showLocalTimes();
while (parts.length > 0) {
  await new Promise((resolve) => setTimeout(resolve, everyMs));
  if (!document.hidden) await refresh().catch(() => (stale.hidden = false));
}
`;
