const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const views = { map: mapView, mutants: mutantsView, functions: functionsView, tests: testsView, file: fileView };

function currentFilter() {
  const wanted = byId("search").value.toLowerCase();
  const operator = byId("operator").value;
  const verdicts = Array.from(byId("verdicts").querySelectorAll(":checked"), (box) => box.value);
  const hasText = (...texts) => texts.some((text) => text?.toLowerCase().includes(wanted));
  const hasOperator = (mutant) => !operator || mutant.operator === operator;
  const hasMutant = (it) => verdicts.includes(it.verdict) && hasOperator(it) && hasText(it.file, it.function, it.change, it.id);
  return { hasText, hasOperator, hasMutant };
}

/** Returns the place in the view that the address names. */
function draw() {
  const [asked, file, place] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const name = Object.hasOwn(views, asked) ? asked : "map";
  byId("view").replaceChildren(...views[name](run, currentFilter(), file, place));
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  byId("verdicts").hidden = !["mutants", "file"].includes(name);
  return place && byId(place);
}

function navigate() {
  const target = draw();
  byId("view").scrollTop = 0;
  (target && target.querySelector("summary") || byId("view")).focus();
  if (target) Object.assign(target, { open: true }).scrollIntoView({ block: "center" });
}

function step(by) {
  const stops = Array.from(document.querySelectorAll("[data-stop]"));
  const next = stops[Math.max(0, stops.indexOf(document.activeElement) + by)];
  next?.focus();
  next?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("#search, select");
  const tab = document.querySelectorAll("nav a")[event.key - 1];
  const keys = isTyping
    ? { Escape: () => byId("view").focus(), Enter: () => step(1) }
    : { j: () => step(1), k: () => step(-1), "/": () => byId("search").focus(), Escape: () => (location.hash = "map") };
  const act = keys[event.key] ?? (tab && !isTyping && (() => tab.click()));
  if (!act) return;
  event.preventDefault();
  act();
}

function start() {
  const mutants = run.files.flatMap((file) => file.mutants.map((mutant) => Object.assign(mutant, { file: file.name })));
  const { text, killed, missed } = score(mutants);
  const pseudoTested = run.functions.filter((it) => it.class === "pseudo-tested").length;
  document.title = `${run.project}: ${text} · mutascope`;
  byId("title").textContent = `${run.project}: ${text}`;
  byId("score").textContent =
    `${killed} mutants killed, ${missed} missed; pseudo-tested functions: ${pseudoTested}${run.complete ? "" : " (part of a run)"}`;
  for (const name of Array.from(new Set(mutants.map((it) => it.operator))).sort()) byId("operator").append(new Option(name));
  for (const [verdict, own] of Map.groupBy(mutants, (it) => it.verdict)) {
    const box = Object.assign(element("input", { type: "checkbox", value: verdict }), { checked: MISSED.includes(verdict) });
    byId("verdicts").append(element("label", {}, box, " ", tag(verdict), own.length));
  }
  byId("filters").oninput = () => void draw();
  byId("filters").onsubmit = (event) => event.preventDefault();
  addEventListener("hashchange", navigate);
  addEventListener("keydown", onKey);
  navigate();
}

start();
