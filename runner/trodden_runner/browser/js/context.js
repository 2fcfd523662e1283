// An element's context: its section, landmark, row and form.

const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption, summary";
const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const REGIONS = {
  dialog: DIALOGS,
  menu: "[role=menu], [role=listbox], [role=tree]",
  search: "search, [role=search]",
  nav: "nav, [role=navigation], [role=menubar]",
  aside: "aside, [role=complementary]",
  main: "main, [role=main]",
  header: "header, [role=banner]",
  footer: "footer, [role=contentinfo]",
};
const ANY_REGION = Object.values(REGIONS).join(", ");

// Returns the heading that an element is, or that it only wraps.
const headingIn = memo((element) => {
  if (element.matches(HEADINGS)) return textOf(element, { most: 80 });
  if (element.matches("section, article, form, fieldset, details, li, tr, nav, aside, table") || !isRendered(element)) return "";
  const heading = element.querySelector(HEADINGS);
  if (!heading || element.querySelector(FIELDS) || twinsOf(element)) return "";
  return element.textContent.replace(/\s+/g, "").length < heading.textContent.length + 120 ? headingIn(heading) : "";
});

const headingsAmong = memo((parent) => {
  const above = new Map();
  let last = "";
  for (const child of parent.children) {
    above.set(child, last);
    last = headingIn(child) || last;
  }
  return above;
});

const sectionOf = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return [];
  const named = parent.matches(`section, form, ${DIALOGS}, [role=group], [role=radiogroup], [role=tabpanel], [role=region]`);
  const own = [headingsAmong(element.parentNode).get(element), named && statedName(parent, false)].filter(Boolean);
  return own.length ? [...new Set([...own, ...sectionOf(parent)])].slice(0, 3) : sectionOf(parent);
});

const regionOf = memo((element) => {
  const outer = parentOf(element) ? regionOf(parentOf(element)) : "";
  if (!element.matches(ANY_REGION)) return outer;
  const own = Object.keys(REGIONS).find((region) => element.matches(REGIONS[region]));
  // A form's own button bar is part of the form, whatever landmark it is marked up as.
  const inner = ["nav", "header", "footer", "aside"].includes(own) && element.parentElement?.closest("form:not(body > form)");
  return inner || ((own === "header" || own === "footer") && outer) ? outer : own;
});

const kindOf = (element) => `${element.localName}.${element.classList[0] ?? ""}`;
const kindsAmong = memo((parent) => Map.groupBy(parent.children, kindOf));
function twinsOf(element) {
  const kin = kindsAmong(element.parentNode).get(kindOf(element));
  const other = kin[kin[0] === element ? 1 : 0];
  return other !== undefined && other.firstElementChild?.localName === element.firstElementChild?.localName;
}

const MOST_CELLS = 24;
// Returns the separate texts in an element, and whether any is plain text rather than a button's label.
const cellsOf = memo((container) => {
  const cells = [];
  const holders = [];
  let plain = false;
  const visit = (node, inButton) => {
    if (cells.length > MOST_CELLS || SILENT.has(node.localName) || node.hidden) return;
    if (node !== container && isRendered(container) && !isRendered(node)) return;
    const children = [...childrenOf(node)];
    const button = inButton || node.matches("button, summary, [role=button], [role=menuitem]");
    // Highlighting splits a word across elements; it is still one text.
    const marked = children.some((child) => child.localName === "mark");
    for (const child of marked ? [{ data: node.textContent }] : children) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, button);
      else if (child.nodeType !== Node.COMMENT_NODE && /[\p{L}\p{N}]/u.test(child.data) && !button && !isLigature(node)) {
        cells.push(tidy(child.data, 120));
        holders.push(node);
        plain ||= !node.closest("a");
      }
    }
  };
  visit(container, false);
  return { cells, holders, plain };
});

const headersOf = memo((table) => {
  const top = table.rows[0];
  const headed = top && top.querySelector("th") && (top.closest("thead") || !top.querySelector("td"));
  return headed ? [...top.cells].flatMap((cell) => Array(cell.colSpan).fill(textOf(cell, { most: 60 }))) : [];
});

// Returns the column header for each of a table row's texts.
const columnsOf = memo((row) => {
  const headers = row.cells && row.closest("table") ? headersOf(row.closest("table")) : [];
  if (!headers.length) return [];
  const column = (holder) => [...row.cells].findIndex((cell) => cell.contains(holder));
  return cellsOf(row).holders.slice(0, MOST_CELLS).map((holder) => headers[column(holder)] ?? "");
});

const ROWS = "tr, [role=row]";
const listedRowOf = memo((element) => {
  if (element.matches(ROWS)) return element;
  const parent = parentOf(element);
  if (!parent || element.matches(`body, main, nav, table, ${DIALOGS}`)) return null;
  if (!element.matches("td, th, [role=cell], [role=gridcell]") && (element.matches("li, article, [role=listitem]") || twinsOf(element))) {
    const { cells, plain } = cellsOf(element);
    const telling = plain || (cells.length > 0 && element.querySelector("button, input, [role=button]"));
    const inTable = element.parentElement?.closest(ROWS);
    if (telling && !inTable) return cells.length <= MOST_CELLS ? element : null;
  }
  return listedRowOf(parent);
});

// Returns the element's row or card. Outside a list, returns the smallest wrapper that has some text.
function rowOf(element) {
  let node = parentOf(element);
  const listed = node && listedRowOf(node);
  if (listed) return { row: listed, listed: true };
  for (let levels = 4; node && levels-- > 0 && !node.matches("body, html, nav"); node = parentOf(node)) {
    const { cells, plain } = cellsOf(node);
    if (cells.length > MOST_CELLS / 2) break;
    if (plain) return { row: node, listed: false };
  }
  return { row: null, listed: false };
}

// `form.action` and `form.method` are shadowed by fields of those names, so attributes are read instead.
const formOf = (element) => (element.form instanceof HTMLFormElement ? element.form : closest(element, "form"));
const groupOf = (element) => formOf(element) ?? closest(element, `[role=form], ${DIALOGS}`);

function submits(element) {
  return Boolean(element.form) && (element.type === "submit" || element.type === "image");
}

function address(text) {
  if (text.startsWith("#")) return tidy(text);
  const url = URL.parse(text, document.baseURI);
  if (!url) return "";
  return tidy(url.origin === location.origin ? url.pathname + url.search + url.hash : url.href, 300);
}

function sendsOf(element) {
  const form = formOf(element);
  if (!form) return "";
  const method = (attr(element, "formmethod") || attr(form, "method") || "get").toUpperCase();
  return `${method} ${address(URL.parse(attr(element, "formaction") || attr(form, "action") || location.href, document.baseURI)?.href ?? "").split(/[?#]/)[0]}`;
}
