const ROWS_AT_ONCE = 100;
/** As many as the reader had opened, when they come back to a table. */
let rowsWanted = 0;

/** A column has a `title`, a `cell`, and a `key` to sort by. Rows are made a page at a time. */
function table(columns, items) {
  const asked = here().get("sort") ?? "";
  const [sorted, sign] = [columns.find((it) => it.title === asked.replace(/^-/, "")), asked.startsWith("-") ? -1 : 1];
  if (sorted) {
    const keyed = items.map((item) => [sorted.key(item) ?? (sorted.isNumber ? Infinity : ""), item]);
    items = keyed.sort(([a], [b]) => sign * ((a > b) - (a < b))).map(([, item]) => item);
  }
  const heading = (column) => {
    const sort = column === sorted && sign > 0 ? `-${column.title}` : column.title;
    const button = element("button", { type: "button", "data-place": `sort ${column.title}` }, column.title);
    button.onclick = () => refine({ sort });
    const order = column === sorted ? { "aria-sort": sign > 0 ? "ascending" : "descending" } : {};
    return element("th", { scope: "col", class: column.isNumber ? "number" : "", ...order }, button);
  };
  const body = element("tbody", {});
  const more = element("button", { type: "button", class: "more", "data-stop": "more" });
  const extend = (count) => {
    for (const item of items.slice(body.children.length, count)) {
      const cell = (it) => element("td", { "data-title": it.title, class: it.isNumber ? "number" : "" }, element("div", {}, it.cell(item)));
      const row = element("tr", {}, columns.map(cell));
      if (!row.querySelector("[data-stop]")) Object.assign(row, { tabIndex: -1 }).dataset.stop = `row ${body.children.length}`;
      body.append(row);
    }
    more.textContent = `Show more: ${body.children.length} of ${counted(items.length, "row")}`;
    if (body.children.length === items.length) more.remove();
  };
  more.onclick = () => {
    const shown = body.children.length;
    extend(shown + ROWS_AT_ONCE);
    (body.children[shown].querySelector("[data-stop]") ?? body.children[shown]).focus();
  };
  const whole = element("div", {}, element("table", {}, element("thead", {}, element("tr", {}, columns.map(heading))), body), more);
  extend(Math.max(ROWS_AT_ONCE, rowsWanted));
  return whole;
}

const textColumn = (title, key, cell = (it) => breakable(key(it))) => ({ title, key, cell });
const numberColumn = (title, key, cell = key) => ({ title, key, cell, isNumber: true });
