const MISSED = ["survived", "not-covered", "flaky", "suspect"];

const byId = (id) => document.getElementById(id);
const isMissed = (mutant) => MISSED.includes(mutant.verdict);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Children that are not nodes become text, never markup. */
function element(name, attributes, ...children) {
  const node = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

/** What stands between backticks is code. */
function prose(text) {
  return text.split(/(?<!\w)`(.+?)`(?![\w`])/s).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

/** A path or a test's id, which may wrap between its parts. */
const breakable = (name) => (name ?? "").split(/(?<=\/|::|[_.](?=[A-Za-z]{3}))/).map((part) => [part, element("wbr", {})]);
const tag = (name) => name && element("span", { class: `tag ${name}`, title: MEANINGS[name]?.replaceAll("`", "") ?? name }, name);
const note = (...children) => element("p", { class: "faint" }, children.map((it) => (typeof it === "string" ? prose(it) : it)));

/** A `details` that is filled when it is first opened. */
function folded(attributes, summary, contents) {
  const details = element("details", attributes, summary);
  details.fill = () => details.children.length > 1 || details.append(element("div", {}, contents()));
  details.addEventListener("toggle", details.fill);
  return details;
}

const andMore = (id, count, contents) =>
  count > 0 && folded({ id, class: "rest" }, element("summary", { "data-place": id }, `and ${count.toLocaleString("en")} more`), contents);

function tally(mutants) {
  let [killed, missed, unjudged] = [0, 0, 0];
  for (const mutant of mutants) {
    killed += mutant.verdict === "killed";
    missed += isMissed(mutant);
    unjudged += mutant.verdict === "unjudged";
  }
  const percent = killed + missed ? (100 * killed) / (killed + missed) : null;
  const text = percent !== null ? `${percent.toFixed(1)}%` : unjudged ? "not judged" : "no score";
  return { killed, missed, unjudged, percent, text };
}
