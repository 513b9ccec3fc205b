
// web/table.js - a table that sorts by any column, and shows a page of its items at a time.

const byText = new Intl.Collator("en", { numeric: true }).compare;

// A column has a `title`, and perhaps a `hint` and a `class`. Its `value` gives what sorts an item, or null, and its
// `cell` what shows it. Numbers are sorted highest first, unless it `rises`.
// With `choose`, rows can be picked; `chosen` is the item that is picked at first.
function sortableTable(columns, items, { pageSize, choose, chosen, label }) {
  let sorted = items, first = 0, sortedBy = null, sign = 1;
  const body = html("tbody"), place = html("span", { "aria-live": "polite" });
  const turner = (name, pages) => html("button", { click: () => show(first + pages * pageSize) }, name);
  const previous = turner("Previous", -1), next = turner("Next", 1);

  function sortBy(column, header) {
    sign = column === sortedBy ? -sign : column.isNumber && !column.rises ? -1 : 1;
    sortedBy = column;
    const compare = column.isNumber ? (a, b) => a - b : byText;
    const keyed = items.map((item) => ({ item, key: column.value(item) ?? "" }));
    keyed.sort((a, b) => (a.key === "") - (b.key === "") || sign * compare(a.key, b.key));
    sorted = keyed.map(({ item }) => item);
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    show(0);
  }

  function rowOf(item) {
    const pick = () => {
      for (const other of body.children) other.setAttribute("aria-current", other === row);
      choose((chosen = item));
    };
    const row = html("tr", choose ? { click: pick, "aria-current": String(item === chosen) } : {},
      columns.map((column) => html("td", { class: classOfColumn(column) }, (column.cell ?? column.value)(item))));
    return row;
  }

  function show(start) {
    if (start < 0 || (start > 0 && start >= items.length)) return;
    first = start;
    const end = Math.min(first + pageSize, items.length);
    replace(body, sorted.slice(first, end).map(rowOf));
    place.textContent = `${count(first + 1)}–${count(end)} of ${count(items.length)}`;
    previous.setAttribute("aria-disabled", first === 0); // a disabled button would lose the focus
    next.setAttribute("aria-disabled", end === items.length);
  }

  const classOfColumn = (column) => [column.isNumber && "number", column.class].filter(Boolean).join(" ");
  const headers = columns.map((column, index) =>
    html("th", { scope: "col", class: classOfColumn(column), title: column.hint },
      html("button", { click: () => sortBy(column, headers[index]) }, column.title)));
  show(0);
  return [
    html("div", { class: "scroller" },
      html("table", { class: choose && "choosable", "aria-label": label },
        html("thead", {}, html("tr", {}, headers)), body)),
    items.length > pageSize && html("div", { class: "pager" }, place, previous, next),
  ];
}

const numberColumn = (title, value, digits, more = {}) =>
  ({ title, value, isNumber: true, cell: (item) => fixed(value(item), digits), ...more });

// What lets the keyboard pick a row: the click reaches the row.
const rowButton = (name) => html("button", { class: "link" }, name);
