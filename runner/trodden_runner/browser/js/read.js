// Reading values, lists and tables.

const shownText = (element) =>
  (element.matches("select") ? stateOf(element, "combobox")
    : element.matches("input, textarea") ? valueOf(element)
    : (element.innerText ?? element.textContent)).trim().toWellFormed();

const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const cellsIn = (row) => [...(row.cells ?? row.children)];
const cellTexts = (cells) => cells.flatMap((cell) => Array(cell.colSpan ?? 1).fill(tidy(shownText(cell), Infinity)));
const isHeaderRow = (row) => Boolean(row.closest("thead") || row.querySelector("[role=columnheader]")) ||
  cellsIn(row).every((cell) => cell.matches("th"));

// Returns the headers, and each row with its value. A grid with pinned columns draws a row in several parts.
function tableOf(table) {
  const drawn = [...(table.rows ?? table.querySelectorAll("[role=row]"))].filter((row) => isRendered(row) && row.childElementCount);
  const parts = [...Map.groupBy(drawn, (row) => attr(row, "aria-rowindex") || row).values()];
  const rows = parts.map((own) => ({ row: own[0], cells: own.flatMap(cellsIn) }));
  const headers = rows.length && isHeaderRow(rows[0].row) ? cellTexts(rows.shift().cells) : [];
  const key = (index) => (headers[index] && headers.indexOf(headers[index]) === index ? headers[index] : `column ${index + 1}`);
  const isRemark = (cells) => cells.length === 1 && (cells[0].colSpan > 1 || headers.length > 1);
  const valueOf = (cells) =>
    isRemark(cells) ? { "(remark)": cellTexts(cells)[0] } : Object.fromEntries(cellTexts(cells).map((text, index) => [key(index), text]));
  return { headers: headers.map((_, index) => key(index)), rows: rows.map(({ row, cells }) => ({ row, value: valueOf(cells) })) };
}

// A release may wrap some of a list's items, and leave others where they were. They still have the same class.
function withMovedItems(list, items) {
  const found = [...list.querySelectorAll(items)];
  const kind = found[0] && attr(found[0], "class");
  if (!kind || items.includes(":nth") || found.some((one) => attr(one, "class") !== kind)) return found;
  const isItem = (one) => one.localName === found[0].localName && attr(one, "class") === kind;
  const known = new Set(found);
  const isOutermost = (one) => !closest(parentOf(one), (node) => node !== list && list.contains(node) && isItem(node));
  return [...list.querySelectorAll(found[0].localName)].filter((one) => known.has(one) || (isItem(one) && isOutermost(one)));
}

function itemsOf(element, { items, column }) {
  if (column) {
    // A column is identified by its header, wherever it is now.
    const index = [...(element.closest("table")?.rows[0]?.cells ?? [])].findIndex((cell) => textOf(cell) === column);
    if (index < 0) return null;
    items = items.replace(/td:nth-of-type\(\d+\)/, `td:nth-child(${index + 1})`);
  }
  const found = withMovedItems(element, items).filter(isRendered);
  const spansTable = (item) => item.closest("tr")?.cells.length === 1 && item.closest("tr").cells[0].colSpan > 1;
  const isTable = element.matches("table, tbody");
  const headers = isTable && element.closest("table") ? headersOf(element.closest("table")) : [];
  if (isTable && [...element.querySelectorAll("td")].filter(isRendered).every(spansTable)) return { rows: [], headers };
  // If there is text that the selector no longer matches, the list was rebuilt and is not empty.
  if (!found.length && element.querySelectorAll("*").length >= 3) return null;
  return { rows: found.map((row) => ({ row, value: shownText(row) })), headers };
}

// A table that was taught as a list of rows is known by its body.
const tableAt = (element) => (element.matches(TABLES) ? element : element.matches("tbody") ? element.parentElement : null);
const rowsOf = (element, options) => (options.table ? tableAt(element) && tableOf(tableAt(element)) : itemsOf(element, options));

// How many rows the markup says that the whole list has, or 0.
function statedCount(element, first) {
  const grid = closest(element, "[aria-rowcount]");
  const headers = new Set([...(grid?.querySelectorAll("[role=row], tr") ?? [])].filter(isHeaderRow).map((row) => attr(row, "aria-rowindex") || row));
  const count = grid ? Number(attr(grid, "aria-rowcount")) - headers.size : Number(first?.getAttribute("aria-setsize"));
  return Math.max(count || 0, 0);
}

// Reads the rows that are drawn now, each with its offset from the top of the whole list.
api.readRows = (ref, options) => {
  forget();
  const element = api.element(ref);
  const found = rowsOf(element, options);
  if (!found) return "null";
  const last = found.rows.at(-1)?.row;
  const scroller = last && scrollerOf(last);
  const rows = found.rows.map(({ row, value }) => ({ value, offset: offsetIn(scroller, row) }));
  // A grid that reuses its rows' elements places each one itself, in no order.
  if (last && closest(last, (node) => node !== element && within(node, element) && styleOf(node).position === "absolute")) {
    rows.sort((one, other) => one.offset - other.offset);
  }
  return stringify({ rows, headers: found.headers ?? [], total: statedCount(element, last) });
};

api.scrollRows = (ref, options, rewind) => {
  forget();
  return scrollPast((rowsOf(api.element(ref), options)?.rows ?? []).slice(-500).map(({ row }) => row), rewind);
};

api.read = (ref, { attribute, resolved }) => {
  forget();
  const element = api.element(ref);
  if (resolved && attribute === "style") return stringify(element.style.cssText);
  if (resolved && ["href", "src"].includes(attribute) && element[attribute]) return stringify(String(element[attribute]));
  return stringify(attribute ? element.getAttribute(attribute) : shownText(element));
};

// Returns the container of these items, and a selector for them that uses classes only if it must.
function listOf(items) {
  const first = items[0];
  let container = items.length === 1 ? (first.parentElement.closest("ul, ol, tbody, [role=list]") ?? first.parentElement) : first.parentElement;
  while (container.parentElement && !items.every((item) => container.contains(item))) container = container.parentElement;
  const chain = [];
  for (let node = first; node !== container; node = node.parentElement) chain.unshift(node);
  const tag = (node) => CSS.escape(node.localName);
  const placed = (node, depth) => (depth ? `${tag(node)}:nth-of-type(${positionOf(node)})` : tag(node));
  const classed = (node) => tag(node) + [...node.classList].map((name) => `.${CSS.escape(name)}`).join("");
  const leafClassed = (node, depth) => (depth === chain.length - 1 ? classed(node) : tag(node));
  const selectors = [placed, tag, leafClassed, classed].map((step) => `:scope > ${chain.map(step).join(" > ")}`);
  const exact = (selector) => {
    const found = container.querySelectorAll(selector);
    return found.length === items.length && items.every((item, index) => found[index] === item);
  };
  return { container, items: selectors.find(exact) ?? "" };
}

api.captureList = (elements) => {
  forget();
  const { container, items } = listOf(elements);
  return stringify({ ...capture(container, { exactly: true, read: true }), items, column: /td:nth/.test(items) ? tableLabel(elements[0], false) : "" });
};
