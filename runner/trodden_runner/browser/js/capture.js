// Captures one element for teaching: the page around it, and the locators that could find it.

const looksGenerated = (text) => /\d{3,}|[0-9a-f]{8}|^:|:$|[a-z]\d+[a-z]+\d/i.test(text);

function countOf(selector, root) {
  return root.querySelectorAll(selector).length;
}

function ownSelector(element) {
  const root = element.getRootNode();
  const tag = CSS.escape(element.localName);
  const quoted = (name) => attr(element, name) && `${tag}[${name}=${stringify(attr(element, name))}]`;
  const id = attr(element, "id");
  const choices = [
    id && !looksGenerated(id) && `#${CSS.escape(id)}`,
    ...[...TEST_IDS, "name", "title"].map(quoted),
    ...[...element.classList].filter((name) => !looksGenerated(name)).map((name) => `${tag}.${CSS.escape(name)}`),
    element.matches("main, form, table, iframe, body, ul, ol, dl") || element.shadowRoot ? tag : "",
  ];
  return choices.find((choice) => choice && countOf(choice, root) === 1);
}

// Playwright's CSS enters open shadow roots at a descendant combinator (a space).
function selectorOf(element) {
  const host = element.getRootNode().host;
  const prefix = host ? `${selectorOf(host)} ` : "";
  const own = ownSelector(element);
  if (own) return prefix + own;
  const step = `${CSS.escape(element.localName)}:nth-of-type(${positionOf(element)})`;
  return element.parentElement ? `${selectorOf(element.parentElement)} > ${step}` : prefix + step;
}

// The selectors below use no id, and are kept only if they find this element and no other.

function selectorByAttribute(element) {
  const tag = CSS.escape(element.localName);
  const is = (name) => (attr(element, name) && !looksGenerated(attr(element, name)) ? `[${name}=${stringify(attr(element, name))}]` : null);
  const parts = [...TEST_IDS.map((name) => [is(name)]), [is("name")], [is("name"), is("type")], [is("name"), is("value")]];
  if (element.matches("table")) parts.push([]);
  const choices = parts.filter((part) => !part.includes(null)).map((part) => tag + part.join(""));
  return choices.find((choice) => countOf(choice, document) === 1 && element.matches(choice)) ?? "";
}

function provenPath(element, anchor, rest) {
  if (!anchor || /["\\]/.test(anchor) || !/^[a-z][\w-]*$/.test(element.localName)) return "";
  const path = `//node()[normalize-space()="${anchor}"]/${rest}`;
  const found = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return found.snapshotLength === 1 && found.snapshotItem(0) === element ? `xpath=${path}` : "";
}

// Only the label's neighbour is searched, so that a missing field is never replaced by the next one.
function selectorByLabel(element) {
  const side = TOGGLE_ROLES.has(roleOf(element)) ? "preceding" : "following";
  const tag = element.localName === "input" ? 'input[not(@type="hidden")]' : element.localName;
  return provenPath(element, labelOf(element), `${side}-sibling::*[not(self::br)][1]/descendant-or-self::${tag}`);
}

function selectorBySection(element) {
  const name = attr(element, "name");
  const text = PRESS_ROLES.has(roleOf(element)) ? tidy(element.textContent) : "";
  if (/["\\]/.test(name + text) || !(name || text || element.matches("table"))) return "";
  const test = text ? `[normalize-space()="${text}"]` : name && `[@name="${name}"]`;
  return provenPath(element, sectionOf(element)[0], `..//${element.localName}${test}`);
}

function selectorsWithoutIds(element, selector) {
  if (!/[#>]/.test(selector) || element.getRootNode() !== document) return {};
  if (handleOf(element) !== element) return {}; // its label is what takes the click
  const by_attribute = selectorByAttribute(element);
  return by_attribute ? { by_attribute } : { by_label: selectorByLabel(element), by_section: selectorBySection(element) };
}

// Events land on a label, or on an icon inside a button; the step is about the control.
function controlAt(element) {
  const label = closest(element, "label");
  const inner = closest(element, isControl);
  // A drawn list shows its value in a "textbox" that takes no text.
  const showsValue = inner && roleOf(inner) === "textbox" && !inner.matches(":read-write, input, textarea");
  const control = (showsValue && closest(inner, "[role=combobox]")) || inner;
  if (label?.control && !(control && label.contains(control))) return label.control;
  // The box around a list's input shows the chosen option, which is data and names nothing.
  const isPlain = !control || ["clickable", "combobox"].includes(roleOf(control));
  const list = isPlain && [...element.getRootNode().querySelectorAll("input, textarea")].find((one) => listBoxOf(one)?.contains(element));
  if (list && !(control && roleOf(control) === "combobox") && !/remove|close|clear/i.test(`${attr(control ?? element, "class")} ${attr(element, "class")}`)) return list;
  const container = control && roleOf(control) === "listbox" && control.localName !== "select";
  const wrapper = control && roleOf(control) === "clickable" && control !== element && control.querySelectorAll("*").length > 12;
  return control && !container && !wrapper ? control : element;
}

function particulars(element) {
  const { row } = rowOf(element);
  const selector = selectorOf(handleOf(element));
  return {
    ref: `${documentId}:${refOf(element)}`,
    selector,
    ...selectorsWithoutIds(element, selector),
    aria_name: nameOf(element, true),
    row_selector: row ? (row.matches("tr, li, article") ? row.localName : kindOf(row).replace(/\.$|\..*[^\w-].*/, "")) : "",
  };
}

function capture(element, { exactly = false, read = false } = {}) {
  if (!element.isConnected) throw new Error("trodden: stale element");
  forget();
  const target = exactly ? element : controlAt(element);
  const content = isControl(target) && !read ? "" : target.localName;
  const page = snapshot({ also: target, content, read, notes: true });
  const found = particulars(target);
  // A script's click goes where the script aimed it, though the step is about the control around that.
  if (target !== element && sightOf(element) === "shown" && !TOGGLE_ROLES.has(roleOf(target))) {
    for (const seen of page.elements) if (seen.ref === found.ref) seen.handle = `${documentId}:${refOf(element)}`;
  }
  return { snapshot: page, ...found, headers: read && tableAt(target) ? tableOf(tableAt(target)).headers : [] };
}

api.capture = (element, options) => stringify(capture(element, options));

api.particulars = (ref) => {
  forget();
  return stringify(particulars(api.element(ref)));
};

api.frame = (element) => {
  forget();
  return { selector: selectorOf(element), shown: sightOf(element) === "shown" };
};
