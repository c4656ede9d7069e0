// Each step of the browser's history has a key, under which the reader's place in it is kept.

const places = new Map();
let currentStep;

const placeOf = (node) => node?.dataset.stop ?? node?.dataset.place;
const atPlace = (key) => Array.from(document.querySelectorAll("[data-stop], [data-place]")).find((it) => placeOf(it) === key);
const newStep = () => ({ key: `mutascope ${Date.now()} ${Math.random()}` });

/** A sandboxed page has no storage, and then loses its places at a reload. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** Parts of a long file have no height until they are seen, so only a line is sure to be found again. */
function topLine() {
  const isInSight = (it) => it.getBoundingClientRect().bottom > Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  const chunk = scrollY > 0 && Array.from(document.querySelectorAll(".chunk")).find(isInSight);
  const line = chunk && Array.from(chunk.querySelectorAll(".line")).find(isInSight);
  return line ? [line.dataset.line, line.getBoundingClientRect().top] : null;
}

function currentPlace() {
  return {
    focus: placeOf(document.activeElement?.closest("[data-stop], [data-place]")),
    open: Array.from(document.querySelectorAll("details[open][id]"), (it) => it.id),
    rows: document.querySelectorAll("tbody tr").length,
    line: topLine(),
    scroll: scrollY,
  };
}

function keepPlace() {
  const place = currentPlace();
  places.set(currentStep, place);
  withStorage((it) => it.setItem(currentStep, JSON.stringify(place)));
  return place;
}

/** Where the reader was in the step that the browser has come to, if they have been in it. */
function enterStep() {
  if (!history.state?.key) history.replaceState(newStep(), "");
  currentStep = history.state.key;
  return places.get(currentStep) ?? withStorage((it) => JSON.parse(it.getItem(currentStep)));
}

function returnTo({ open, line, scroll }) {
  for (const card of open.map(byId)) if (card?.fill) Object.assign(card, { open: true }).fill();
  const top = line && document.querySelector(`.line[data-line="${line[0]}"]`);
  if (!top) return scrollTo(0, scroll);
  // The chunks around it take their real heights now, and not after the page has been scrolled.
  const chunk = top.parentNode;
  for (const it of [chunk.previousSibling, chunk, chunk.nextSibling]) it?.classList.add("seen");
  scrollBy(0, top.getBoundingClientRect().top - line[1]);
}
