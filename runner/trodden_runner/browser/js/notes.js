// Collects the page's text: messages, headings, amounts and conditions.

const MOST_NOTES = 3000;
const TONES = [
  ["error", /(^|[\s_-])(errors?|errornote|errorlist|danger|invalid|fail(ed|ure)?|critical)($|[\s_-])/i],
  ["success", /(^|[\s_-])success($|[\s_-])/i],
  ["status", /(^|[\s_-])(alerts?|flash|toast|notice|notification|messages?|messagelist|snackbar|warning)($|[\s_-])/i],
];

const toneOf = memo((element) => {
  if (!element || element.matches("body, main, form, a, button, label")) return "";
  if (element.cells?.length > 2) return ""; // a row's colour is its record's state, and no message
  const role = attr(element, "role");
  const live = role === "status" || role === "alert" || element.localName === "output" || element.hasAttribute("aria-live");
  const marks = `${attr(element, "class")} ${attr(element, "id")}`.replace(/([a-z])([A-Z])/g, "$1-$2");
  const own = TONES.find(([, pattern]) => pattern.test(marks))?.[0] ?? (live ? (role === "alert" ? "alert" : "status") : "");
  const outer = toneOf(parentOf(element));
  return own === "error" || own === "success" ? own : outer || own;
});

// A label and its amount are one line, even if they are in two cells.
const blockOf = memo((element) => {
  const parent = parentOf(element);
  const cell = element.matches("td, th") && parent.textContent.length < 300;
  return parent && (cell || INLINE.has(element.localName)) ? blockOf(parent) : element;
});

// A whole card may be clickable, and its text still counts.
const isButton = (element) => PRESS_ROLES.has(roleOf(element)) && (roleOf(element) !== "clickable" || element.textContent.length < 40);
const inButton = memo((element) => isButton(element) || (parentOf(element) !== null && inButton(parentOf(element))));

function notesOf(elements) {
  const blocks = new Map();
  const add = (node, element) => {
    const block = blockOf(element);
    if (!blocks.has(block)) blocks.set(block, { text: "", plain: false, tone: "" });
    const entry = blocks.get(block);
    if (entry.text.length < 1200) entry.text += node.data;
    if (node.data.trim()) {
      entry.plain ||= !inButton(element);
      entry.tone ||= toneOf(element);
    }
  };
  const visit = (element) => {
    if (SILENT.has(element.localName) || !isRendered(element) || element.isContentEditable || isLigature(element)) return;
    if (!INLINE.has(element.localName) || styleOf(element).display !== "inline") add({ data: " " }, element);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE) add(child, element);
      else if (child.nodeType === Node.ELEMENT_NODE) visit(child);
    }
  };
  if (document.body) visit(document.body);
  const notes = [];
  for (const [block, { text, plain, tone }] of blocks) {
    const heading = block.matches("h1, h2, h3, [role=heading]");
    if (!plain || (notes.length >= MOST_NOTES && !tone && !heading) || sightOf(block) === "hidden") continue;
    notes.push({
      text: tidy(text, 400), tone, heading, label: block.matches("label, legend"), region: regionOf(block),
      place: pathOf(block).replace(/\[\d+\]/g, "").split("/").slice(-4).join("/"),
      group: refOf(groupOf(block)), row: refOf(listedRowOf(block)), layer: refOf(layerOf(block)),
      section: sectionOf(block)[0] ?? "", document: documentId,
    });
  }
  const hidden = elements
    .filter((element) => element.matches("input[type=hidden][name]"))
    .slice(0, MOST_NOTES)
    .map((element) => ({ name: tidy(element.name), value: tidy(element.value) }));
  return { notes, hidden };
}
