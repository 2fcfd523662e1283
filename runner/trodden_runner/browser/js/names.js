// An element's role, accessible name, and the text beside it.
// Scripts cannot ask the browser for a name. Playwright can, but only in a later call, when a recorded click has
// already changed the page. The names in stored tasks also differ from the standard's on purpose: they leave out icons.

const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", file: "file", checkbox: "checkbox",
  radio: "radio", range: "slider", number: "spinbutton", search: "searchbox", hidden: "",
};
const TAG_ROLES = {
  button: "button", summary: "summary", textarea: "textbox", table: "table", ul: "list", ol: "list", img: "img",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
};
const FIELD_ROLES = new Set(["textbox", "searchbox", "spinbutton", "slider", "combobox", "listbox", "file"]);
const TOGGLE_ROLES = new Set(["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"]);
const PRESS_ROLES = new Set(["button", "link", "summary", "tab", "menuitem", "option", "treeitem", "clickable"]);
const FIELDS = "input:not([type=hidden], [type=submit], [type=button]), select, textarea, [contenteditable=true]";
const WIDGETS = `${FIELDS}, button, a[href], input[type=submit], [role=button], [role=option], [role=menuitem]`;
const SILENT = new Set(["script", "style", "noscript", "template", "select", "textarea", "head", "iframe"]);
const INLINE = new Set("a abbr b bdi cite code em font i mark q s small span strong sub sup time u".split(" "));

const isEditor = (element) => element.isContentEditable && !parentOf(element)?.isContentEditable;

function implicitRole(element) {
  const tag = element.localName;
  if (tag === "input") return element.list ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
  if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if ((tag === "a" || tag === "area") && element.hasAttribute("href")) return "link";
  if (isEditor(element)) return "textbox";
  return TAG_ROLES[tag] ?? "";
}

function looksClickable(element) {
  if (element === document.body || element === document.documentElement || element.control) return false;
  if (element.hasAttribute("onclick") || attr(element, "draggable") === "true" || element.localName === "a") return true;
  const parent = parentOf(element);
  return styleOf(element).cursor === "pointer" && parent !== null && styleOf(parent).cursor !== "pointer";
}

const isControlRole = (role) => FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role) || PRESS_ROLES.has(role);
const inNativeControl = memo((element) => {
  const parent = parentOf(element);
  return parent !== null && (parent.matches("a[href], button, select, summary") || inNativeControl(parent));
});

const roleOf = memo((element) => {
  const stated = attr(element, "role").trim().split(/\s+/)[0].toLowerCase();
  if (stated === "listbox" && element.localName === "input") return "combobox"; // it only opens a list
  if (isControlRole(stated)) return stated;
  const implied = implicitRole(element);
  if (isControlRole(implied)) return implied;
  if (!inNativeControl(element) && looksClickable(element)) return "clickable";
  return (/^[a-z]+$/.test(stated) && stated !== "presentation" && stated !== "none" && stated) || implied || "text";
});

const isControl = (element) => isControlRole(roleOf(element));

// An icon font turns a word such as "delete" into a picture; it is not part of the label.
const isLigature = (element) =>
  element.childElementCount === 0 && /^[a-z0-9_]+$/.test(element.textContent.trim()) &&
  /icon|symbols/i.test(styleOf(element).fontFamily.split(",")[0]);

function pseudoText(element, pseudo) {
  const { content } = getComputedStyle(element, pseudo);
  const quoted = /^"((?:[^"\\]|\\.)*)"(?: \/ "((?:[^"\\]|\\.)*)")?$/.exec(content);
  return quoted ? (quoted[2] ?? quoted[1]).replace(/\\(.)/g, "$1") : "";
}

// `exact` follows the accessible-name rules to the letter, as Playwright does; otherwise icons are left out.
function textOf(root, { skip = null, exact = false, most = 160 } = {}) {
  const evenHidden = !isRendered(root);
  let text = "";
  const visit = (node) => {
    if (text.length > most * 4) return;
    if (node.nodeType === Node.TEXT_NODE) return void (text += node.data.replace(/\s+/g, " "));
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    if (node !== root) {
      if (node === skip || SILENT.has(node.localName) || attr(node, "aria-hidden") === "true") return;
      if (!evenHidden && !isRendered(node) && node.localName !== "title") return;
      const stated = attr(node, "aria-label") || attr(node, "alt");
      if (stated) return void (text += ` ${stated} `);
    }
    if (!exact && isLigature(node)) return;
    const gap = styleOf(node).display === "inline" && node.localName !== "br" ? "" : " ";
    text += gap + (exact ? pseudoText(node, "::before") : "");
    for (const child of childrenOf(node)) visit(child);
    text += (exact ? pseudoText(node, "::after") : "") + gap;
  };
  visit(root);
  return tidy(exact ? text : text.replace(/[\ue000-\uf8ff]/g, ""), most);
}

// A style sheet may draw a button's label, as it does an icon.
const drawnLabel = (element) => ["::before", "::after"].map((pseudo) => pseudoText(element, pseudo)).find((text) => /\p{L}{2}/u.test(text)) ?? "";

function referenced(element, attribute) {
  const root = element.getRootNode();
  return attr(element, attribute).split(/\s+/).map((id) => id && root.getElementById?.(id)).filter(Boolean);
}

// One pass over the labels: asking each field for `.labels` walks the whole page every time.
const labelsIn = memo((root) => Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
const labelsOf = (element) => labelsIn(element.getRootNode()).get(element) ?? [];

function statedName(element, exact) {
  const joined = (nodes) => tidy(nodes.map((node) => textOf(node, { skip: element, exact })).join(" "));
  // A custom select is often "labelled" by its own value.
  const ownValue = (node) => !exact && roleOf(element) === "combobox" && element.contains(node);
  const labellers = referenced(element, "aria-labelledby").filter((node) => !ownValue(node));
  return joined(labellers) || tidy(attr(element, "aria-label")) || joined(labelsOf(element));
}

function nameOf(element, exact = false) {
  const role = roleOf(element);
  let name = statedName(element, exact);
  if (!name && element.localName === "input" && role === "button") {
    name = attr(element, "alt") || element.value || (element.type === "submit" ? "Submit" : "");
  } else if (!name && !FIELD_ROLES.has(role) && role !== "table" && role !== "list") {
    name = attr(element, "alt") || textOf(element, { exact });
    if (!name && PRESS_ROLES.has(role)) name = drawnLabel(element);
  }
  // An emoji or an arrow says less than its tooltip.
  if (!exact && PRESS_ROLES.has(role) && !/[\p{L}\p{N}]/u.test(name)) name = attr(element, "title") || name;
  return tidy(name || attr(element, "title") || attr(element, "placeholder"));
}

const showsField = memo(
  (node) => (node.matches(FIELDS) ? [node] : [...node.querySelectorAll(FIELDS)]).some((field) => sightOf(field) === "shown"),
);

function overlaps(one, other) {
  const [a, b] = [rectOf(one), rectOf(other)];
  return a.top < b.bottom && b.top < a.bottom - 4 && a.left < b.right && b.left < a.right - 4;
}

// Returns the nearest text on one side, as long as no other field is in between.
function textBeside(element, direction, levels) {
  const hidden = !isRendered(element);
  for (let node = element; node && levels-- > 0 && node !== document.body; node = parentOf(node)) {
    if (node !== element && node.matches("td, th, form, fieldset, main")) break;
    for (let other = node[direction], reach = 6; other && reach-- > 0; other = other[direction]) {
      if (other.nodeType === Node.ELEMENT_NODE) {
        if (hidden ? other.matches(FIELDS) || other.querySelector(FIELDS) : showsField(other)) return "";
        if (SILENT.has(other.localName) || other.matches(WIDGETS) || (!hidden && !isRendered(other))) continue;
        if (isEditor(element) && overlaps(other, element)) continue; // its placeholder
        if (other.matches("h1, dl, ul, ol, table") || other.querySelector("h1, table, button, input[type=submit]")) return "";
      } else if (other.nodeType !== Node.TEXT_NODE) continue;
      const text = other.nodeType === Node.TEXT_NODE ? tidy(other.data) : textOf(other);
      if (/\p{L}/u.test(text)) return text.length <= 80 ? text : "";
    }
  }
  return "";
}

function tableLabel(element, byRow) {
  const cell = element.closest("td, th");
  const row = cell?.parentElement;
  if (!row?.cells) return "";
  const first = row.cells[0];
  const top = cell.closest("table")?.rows[0];
  const header = top && top !== row && top.cells[cell.cellIndex];
  const hasOwnField = header && (showsField(header) || header.querySelector("[type=checkbox]")); // such as "Select all"
  const column = header?.localName === "th" && !hasOwnField ? textOf(header) : "";
  if (!byRow || first === cell || showsField(first)) return column;
  const before = cell.previousElementSibling;
  const alone = [...row.cells].filter(showsField).length <= 1;
  return (column ? alone && textOf(first) : !showsField(before) && textOf(before)) || column;
}

// Text that is being read is identified by the label beside it, since its own words change.
let reading = false;

// For elements that the markup leaves unnamed, or names only by a placeholder or by their value.
function labelOf(element) {
  const role = roleOf(element);
  if ((PRESS_ROLES.has(role) && !reading) || statedName(element, false)) return "";
  if (TOGGLE_ROLES.has(role)) {
    if (nameOf(element)) return "";
    return textBeside(element, "nextSibling", 2) || textBeside(element, "previousSibling", 2) || tableLabel(element, false);
  }
  if (!FIELD_ROLES.has(role)) {
    if (!reading) return "";
    const caption = element.caption ? textOf(element.caption) : "";
    if (element.matches("tbody")) return ""; // the text before it is its own header
    return caption || tableLabel(element, false) || textBeside(element, "previousSibling", 2) || tableLabel(element, true);
  }
  const hinted = element.hasAttribute("placeholder") || element.hasAttribute("title");
  return textBeside(listBoxOf(element) ?? element, "previousSibling", hinted ? 2 : isEditor(element) ? 12 : 6) || tableLabel(element, true);
}

function iconOf(element) {
  for (const node of [element, ...[...element.querySelectorAll("i, span, svg, use, img")].slice(0, 4)]) {
    if (isLigature(node)) return node.textContent.trim();
    const source = node.localName === "use" || node.localName === "img" ? attr(node, "href") || attr(node, "src") : "";
    const file = /(?:#|\/|^)(?:icon-)?([a-z][a-z-]*)(?:\.\w+)?$/i.exec(source.slice(-80));
    const styled = /\b(?:icon|fa|bi|mdi|glyphicon)-(?!solid|regular|fw|lg|sm|only)([a-z-]+)/.exec(attr(node, "class"));
    if (file ?? styled) return (file ?? styled)[1];
  }
  return "";
}
