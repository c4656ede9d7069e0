const run = JSON.parse(byId("data").textContent);
const VIEWS = { files: filesView, mutants: mutantsView, functions: functionsView, tests: testsView, terms: termsView, file: fileView };
const TABS = ["Files", "Mutants", "Functions", "Tests", "Terms"];

/** Whether the search box has made the current step, so that more typing belongs to it. */
let isSearching = false;

const stops = () => Array.from(document.querySelectorAll("[data-stop]"));

function drawFilters(name, filter, { shown, of, scope = run.ranked }) {
  if (!isSearching) byId("search").value = here().get("q") ?? "";
  byId("filters").hidden = name === "terms";
  byId("operator").value = filter.operator ?? "";
  byId("operator").hidden = byId("verdicts").hidden = !["files", "mutants", "file"].includes(name);
  const counts = Map.groupBy(byId("verdicts").hidden ? [] : scope.filter(filter.matches), (it) => it.verdict);
  for (const box of byId("verdicts").querySelectorAll("input")) {
    box.checked = filter.verdicts.includes(box.value);
    box.parentNode.lastChild.textContent = (counts.get(box.value)?.length ?? 0).toLocaleString("en");
  }
  const clear = element("a", { href: unfiltered() }, "Clear the filters");
  byId("hidden").replaceChildren(...(of && shown < of[0] ? [`Filters hide ${(of[0] - shown).toLocaleString("en")} of ${counted(...of)}. `, clear] : []));
}

function draw(place) {
  const isFirstPage = Array.from(here().keys()).every((key) => [...FILTERS, "sort"].includes(key));
  const name = isFirstPage ? "files" : (here().get("view") ?? (here().has("at") ? "file" : null));
  const filter = currentFilter();
  rowsWanted = place?.rows ?? 0;
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name](run, filter) : lostView("such page");
  byId("view").replaceChildren(element("div", {}, view.elements));
  const tab = (title) => {
    const own = title.toLowerCase();
    return element("a", { href: address({ view: own }), ...(own === name && { "aria-current": "page" }) }, title);
  };
  byId("tabs").replaceChildren(...TABS.map(tab));
  drawFilters(name, filter, view);
}

/** Changes a filter or the order, and leaves the reader where they are. */
function refine(changes) {
  const [place, isTyped] = [keepPlace(), "q" in changes];
  if (isTyped && isSearching) history.replaceState(history.state, "", changed(changes));
  else history.pushState(newStep(), "", changed(changes));
  isSearching = isTyped;
  enterStep();
  draw(place);
  returnTo(place);
  if (place.focus) atPlace(place.focus)?.focus({ preventScroll: true });
}

function arrive() {
  isSearching = false;
  const place = enterStep();
  draw(place);
  const at = addressed(run)[0]?.id;
  returnTo(place ?? { open: [at], scroll: 0 });
  const target = atPlace(place?.focus ?? at);
  (target ?? byId("view")).focus({ preventScroll: true });
  if (!place) target?.scrollIntoView({ block: "center" });
}

/** The address names the card that was opened last, so that it can be shared. */
function follow(card) {
  const open = card.open ? Array.from(document.querySelectorAll(".card[open]")).findLast((it) => it !== card) : card;
  const [{ file }] = run.ranked.concat(run.functions).filter((it) => it.id === card.id);
  history.replaceState(history.state, "", changed({ view: "file", file: file.name ?? file, at: open?.id ?? null }));
  byId("hidden").querySelector("a")?.setAttribute("href", unfiltered());
}

function onClick(event) {
  const [link, card] = [event.target.closest("a"), event.target.closest(".card > summary")?.parentNode];
  if (card) follow(card);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  keepPlace();
  if (link.hash !== location.hash) history.pushState(newStep(), "", link.getAttribute("href"));
  arrive();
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
  const isTyping = event.target.matches("#search, select, .command input");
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
  if (run.gate) Object.assign(byId("gate"), { hidden: false, className: run.gate.isMet ? "killed" : "survived" }).append(...prose(run.gate.text));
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
byId("search").onchange = () => (isSearching = false);
addEventListener("click", onClick);
addEventListener("pagehide", keepPlace);
addEventListener("popstate", () => {
  keepPlace();
  arrive();
});
addEventListener("keydown", onKey);
arrive();
