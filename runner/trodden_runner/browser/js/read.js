// Reading values, lists and tables.

const shownText = (element) =>
  (element.matches("select") ? stateOf(element, "combobox")
    : element.matches("input, textarea") ? valueOf(element)
    : (element.innerText ?? element.textContent)).trim().toWellFormed();

function tableOf(table) {
  const rows = [...(table.rows ?? table.querySelectorAll("[role=row]"))].filter(isRendered);
  const cellsIn = (row) => [...(row.cells ?? row.children)];
  const texts = (row) => cellsIn(row).flatMap((cell) => Array(cell.colSpan ?? 1).fill(tidy(shownText(cell), Infinity)));
  const headed = rows.length && (rows[0].closest("thead") || cellsIn(rows[0]).every((cell) => cell.matches("th, [role=columnheader]")));
  const headers = headed ? texts(rows.shift()) : [];
  const key = (index) => (headers[index] && headers.indexOf(headers[index]) === index ? headers[index] : `column ${index + 1}`);
  const isRemark = (cells) => cells.length === 1 && (cells[0].colSpan > 1 || headers.length > 1);
  return rows.map((row) =>
    isRemark(cellsIn(row)) ? { "(remark)": texts(row)[0] } : Object.fromEntries(texts(row).map((text, index) => [key(index), text])));
}

api.read = (ref, { shape, attribute, items, column, resolved }) => {
  forget();
  const element = api.element(ref);
  if (resolved && attribute === "style") return stringify(element.style.cssText);
  if (resolved && ["href", "src"].includes(attribute) && element[attribute]) return stringify(String(element[attribute]));
  if (shape === "value") return stringify(attribute ? element.getAttribute(attribute) : shownText(element));
  if (shape === "table") return stringify(element.matches("table, [role=table], [role=grid]") ? tableOf(element) : null);
  if (column) {
    // A column is identified by its header, wherever it is now.
    const index = [...(element.closest("table")?.rows[0]?.cells ?? [])].findIndex((cell) => textOf(cell) === column);
    if (index < 0) return "null";
    items = items.replace(/td:nth-of-type\(\d+\)/, `td:nth-child(${index + 1})`);
  }
  const found = [...element.querySelectorAll(items)].filter(isRendered).map(shownText);
  if (shape === "count") return stringify(String(found.length));
  // If there is text that the selector no longer matches, the list was rebuilt and is not empty.
  return stringify(found.length || element.querySelectorAll("*").length < 3 ? found : null);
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
