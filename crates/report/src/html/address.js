// All that decides what is shown is in the address, so that a link, Back and a reload give the same page.

const FILTERS = ["q", "operator", "verdicts"];

const here = () => new URLSearchParams(location.hash.slice(1));

/** This address with some changes; null removes a key. */
function changed(changes, from = here()) {
  for (const [key, value] of Object.entries(changes)) value === null ? from.delete(key) : from.set(key, value);
  return `#${from}`;
}

/** Another view, with the same filters. */
const address = (place) => changed(place, new URLSearchParams([...here()].filter(([key]) => FILTERS.includes(key))));
const unfiltered = () => changed(Object.fromEntries(FILTERS.map((key) => [key, null])));

/** `key` names it among the places that the keyboard stops at. */
const link = (text, place, key) => element("a", { href: address(place), "data-stop": key }, text);

function currentFilter() {
  const asked = here();
  const words = (asked.get("q") ?? "").replaceAll("`", "").toLowerCase().split(/\s+/).filter(Boolean);
  const operator = asked.get("operator");
  const verdicts = asked.get("verdicts")?.split(",") ?? MISSED;
  const hasWords = (text) => words.every((word) => text.includes(word));
  const searchable = (texts) => texts.flat(Infinity).join(" ").replaceAll("`", "").toLowerCase();
  const hasText = (...texts) => !words.length || hasWords(searchable(texts));
  const textOf = (it) =>
    (it.searched ??= searchable([
      `${it.file.name}:${it.line}`, it.function?.name, it.change, it.id, it.operator, it.verdict, it.why, it.nearest,
      it.ran?.[0], it.file.lines[it.line - 1]?.slice(0, 200),
    ]));
  const matches = (it) => (!operator || it.operator === operator) && (!words.length || hasWords(textOf(it)));
  const isSet = FILTERS.some((key) => asked.has(key));
  return { isSet, words, operator, verdicts, hasText, matches, shows: (it) => verdicts.includes(it.verdict) && matches(it) };
}
