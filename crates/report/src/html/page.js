const run = JSON.parse(byId("data").textContent);
const VIEWS = { files: filesView, mutants: mutantsView, functions: functionsView, tests: testsView, file: fileView };
const TABS = ["Files", "Mutants", "Functions", "Tests"];

const stops = () => Array.from(document.querySelectorAll("[data-stop]"));
const placeOf = (node) => node?.dataset.stop ?? node?.dataset.place;
const atPlace = (key) => Array.from(document.querySelectorAll("[data-stop], [data-place]")).find((it) => placeOf(it) === key);

function drawFilters(name, filter, { shown, of, scope = run.ranked }) {
  if (document.activeElement !== byId("search")) byId("search").value = here().get("q") ?? "";
  byId("operator").value = filter.operator ?? "";
  byId("operator").hidden = !["files", "mutants", "file"].includes(name);
  byId("verdicts").hidden = !["mutants", "file"].includes(name);
  const counts = Map.groupBy(byId("verdicts").hidden ? [] : scope.filter(filter.matches), (it) => it.verdict);
  for (const box of byId("verdicts").querySelectorAll("input")) {
    box.checked = filter.verdicts.includes(box.value);
    box.parentNode.lastChild.textContent = (counts.get(box.value)?.length ?? 0).toLocaleString("en");
  }
  const clear = element("a", { href: unfiltered() }, "Clear the filters");
  byId("hidden").replaceChildren(...(of && shown < of[0] ? [`Filters hide ${(of[0] - shown).toLocaleString("en")} of ${counted(...of)}. `, clear] : []));
}

function draw() {
  const isFirstPage = Array.from(here().keys()).every((key) => [...FILTERS, "sort"].includes(key));
  const [name, filter] = [isFirstPage ? "files" : here().get("view"), currentFilter()];
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name](run, filter) : lostView("such page");
  byId("view").replaceChildren(element("div", {}, view.elements));
  const tab = (title) => {
    const own = title.toLowerCase();
    return element("a", { href: address({ view: own }), ...(own === name && { "aria-current": "page" }) }, title);
  };
  byId("tabs").replaceChildren(...TABS.map(tab));
  drawFilters(name, filter, view);
}

/** Keeps the reader's place with this entry of the history. */
function remember() {
  const open = Array.from(document.querySelectorAll("details[open]"), (it) => it.id);
  const place = placeOf(document.activeElement?.closest("[data-stop], [data-place]")) ?? history.state?.place;
  history.replaceState({ place, open, rows: document.querySelectorAll("tbody tr").length, scroll: scrollY }, "");
}

/** Changes a filter or the order, which is no step in the history. */
function refine(changes) {
  const place = placeOf(document.activeElement);
  history.replaceState(null, "", changed(changes));
  draw();
  if (place) atPlace(place)?.focus();
}

function arrive() {
  draw();
  const { place = here().get("at"), open = [here().get("at")], scroll } = history.state ?? {};
  for (const card of open.map((id) => id && byId(id)).filter((it) => it?.fill)) Object.assign(card, { open: true }).fill();
  const target = place && atPlace(place);
  (target || byId("view")).focus({ preventScroll: true });
  scrollTo(0, scroll ?? 0);
  // Parts of a long file have no height until they are seen, so only an element is sure to be found again.
  if (target) target.scrollIntoView({ block: scroll === undefined ? "center" : "nearest" });
}

function step(by) {
  const [all, from] = [stops(), document.activeElement];
  const follows = (it) => from.compareDocumentPosition(it) & Node.DOCUMENT_POSITION_FOLLOWING;
  const next = by > 0 ? all.find(follows) : all.findLast((it) => it !== from && !follows(it));
  next?.focus();
  next?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("#search, select");
  const tabs = Array.from(byId("tabs").children, (tab, index) => [index + 1, () => tab.click()]);
  const keys = isTyping
    ? { Escape: () => byId("view").focus(), ...(event.target.matches("#search") && { Enter: () => step(1) }) }
    : { j: () => step(1), k: () => step(-1), "/": () => byId("search").select(), Escape: tabs[0][1], ...Object.fromEntries(tabs) };
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function linkUp() {
  const functions = new Map(run.functions.map((it) => [it.id, Object.assign(it, { mutants: [] })]));
  for (const file of run.files) {
    file.lines = file.text.split(/\r\n|\r|\n/);
    for (const mutant of file.mutants) Object.assign(mutant, { file, function: functions.get(mutant.functionId) }).function?.mutants.push(mutant);
  }
  const mutants = run.files.flatMap((file) => file.mutants);
  const missed = mutants.filter((it) => it.rank).sort((a, b) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1]);
  Object.assign(run, { ranked: missed.concat(mutants.filter((it) => !it.rank)), total: tally(mutants) });
}

function drawHeader() {
  const { text, killed, missed, unjudged } = run.total;
  const checked = run.functions.filter((it) => ["pseudo-tested", "partially-tested", "tested", "accepted"].includes(it.class));
  const pseudoTested = checked.filter((it) => it.class === "pseudo-tested").length;
  const figures = [
    `${counted(killed, "mutant")} killed, ${missed.toLocaleString("en")} missed${unjudged ? `, ${unjudged.toLocaleString("en")} not judged` : ""}`,
    checked.length > 0 && `${pseudoTested} of ${counted(checked.length, "checked function")} pseudo-tested`,
  ];
  document.title = `${run.project}: ${text} · mutascope`;
  byId("title").textContent = `${run.project}: ${text}`;
  byId("score").textContent = figures.filter(Boolean).join("; ");
  if (run.part) Object.assign(byId("part"), { hidden: false }).append(...prose(run.part));
  for (const name of Array.from(new Set(run.ranked.map((it) => it.operator))).sort()) byId("operator").append(new Option(name));
  for (const verdict of new Set(run.ranked.map((it) => it.verdict))) {
    byId("verdicts").append(element("label", {}, element("input", { type: "checkbox", value: verdict }), tag(verdict), element("span", {})));
  }
}

linkUp();
drawHeader();
history.scrollRestoration = "manual";
byId("search").oninput = ({ target }) => refine({ q: target.value || null });
byId("operator").oninput = ({ target }) => refine({ operator: target.value || null });
byId("verdicts").oninput = () => refine({ verdicts: Array.from(byId("verdicts").querySelectorAll(":checked"), (it) => it.value) });
byId("filters").onsubmit = (event) => event.preventDefault();
addEventListener("click", ({ target }) => target.closest("a") && remember(), true);
addEventListener("pagehide", remember);
addEventListener("hashchange", arrive);
addEventListener("keydown", onKey);
arrive();
