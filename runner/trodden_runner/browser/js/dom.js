// DOM traversal, references and visibility. The files of this folder share one closure and one `api`.

const stringify = JSON.stringify;
const documentId = Math.random().toString(36).slice(2);
const refs = new WeakMap();
const elementsByRef = new Map();

// Results that are cached for one snapshot of the page.
let memos = new Map();
function memo(compute) {
  return (node) => {
    let known = memos.get(compute);
    if (!known) memos.set(compute, (known = new Map()));
    if (!known.has(node)) known.set(node, compute(node));
    return known.get(node);
  };
}
function forget() {
  memos = new Map();
}

function refOf(element) {
  if (!element) return 0;
  if (!refs.has(element)) {
    refs.set(element, elementsByRef.size + 1);
    elementsByRef.set(elementsByRef.size + 1, new WeakRef(element));
  }
  return refs.get(element);
}

function byRef(ref) {
  const element = elementsByRef.get(ref)?.deref();
  return element?.isConnected ? element : null;
}

const attr = (element, name) => element.getAttribute(name) ?? "";
const styleOf = memo((element) => getComputedStyle(element));
const rectOf = memo((element) => element.getBoundingClientRect());
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
const tidy = (text, most = 160) => text.replace(/[\s\u200b]+/g, " ").trim().slice(0, most).toWellFormed();

function childrenOf(node) {
  const slotted = node.localName === "slot" ? node.assignedNodes({ flatten: true }) : [];
  return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
}

function closest(element, test) {
  for (let node = element; node; node = parentOf(node)) {
    if (typeof test === "string" ? node.matches(test) : test(node)) return node;
  }
  return null;
}

const within = (element, container) => closest(element, (node) => node === container) !== null;

function allElements(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) allElements(element.shadowRoot, found);
  }
  return found;
}

const isRendered = memo(
  (element) => element.checkVisibility({ visibilityProperty: true }) || styleOf(element).display === "contents",
);

const isClippedAway = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return false;
  const { width, height } = rectOf(element);
  if ((width < 2 || height < 2) && styleOf(element).overflow !== "visible") return true;
  return isClippedAway(parent) && styleOf(element).position !== "fixed";
});

// "shown", "faint" (laid out, but a person cannot make it out) or "hidden".
const sightOf = memo((element) => {
  if (!isRendered(element)) return "hidden";
  const { width, height, right, bottom, left } = rectOf(element);
  if (!width || !height) {
    return [...element.children].some((child) => sightOf(child) === "shown") ? "shown" : "hidden";
  }
  const away = right + scrollX <= 0 || bottom + scrollY <= 0 || left >= innerWidth;
  if (away && !closest(parentOf(element) ?? element, canScroll)) return "faint";
  const tiny = width < 2 || height < 2;
  return tiny || isClippedAway(element) || !element.checkVisibility({ opacityProperty: true }) ? "faint" : "shown";
});

function canScroll(element) {
  if (element === document.documentElement) return element.scrollWidth > innerWidth + 1;
  const roomy = element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
  return roomy && /auto|scroll/.test(styleOf(element).overflow);
}

// A styled checkbox hides its input, and people click the label.
function handleOf(element) {
  if (!element.matches("input[type=checkbox], input[type=radio]") || sightOf(element) === "shown") return element;
  return [...element.labels].find((label) => sightOf(label) === "shown") ?? element;
}

const TALLEST_LIST_BOX = 140;

// A list that a script draws has a bare input inside a box, which also shows what has been chosen.
const listBoxOf = memo((input) => {
  if (!input.matches("input, textarea")) return null;
  const isList = input.matches("[role=combobox], [aria-autocomplete=list], [aria-haspopup=listbox], [role=combobox] *");
  const isFramed = (node) => parseFloat(styleOf(node).borderBottomWidth) > 0 && styleOf(node).borderBottomColor !== "rgba(0, 0, 0, 0)";
  if (!isList || isFramed(input)) return null;
  for (let node = parentOf(input), levels = 6; node && levels-- > 0; node = parentOf(node)) {
    const isAlone = [...node.querySelectorAll("input:not([type=hidden]), textarea")].every((one) => one === input || sightOf(one) !== "shown");
    if (!isAlone || rectOf(node).height > TALLEST_LIST_BOX) break;
    if (isFramed(node) || attr(node, "role") === "combobox") return node;
  }
  return null;
});

const positionsOf = memo((parent) => {
  const counts = new Map();
  const positions = new Map();
  for (const child of parent.children) {
    counts.set(child.localName, (counts.get(child.localName) ?? 0) + 1);
    positions.set(child, counts.get(child.localName));
  }
  return positions;
});
const positionOf = (element) => positionsOf(element.parentNode).get(element) ?? 1;

const pathOf = memo((element) => {
  const parent = element.parentElement ?? element.parentNode?.host;
  return `${parent ? pathOf(parent) : ""}/${element.localName}[${positionOf(element)}]`;
});

const find = (ref) => (ref.startsWith(`${documentId}:`) ? byRef(Number(ref.split(":")[1])) : null);

api.element = (ref) => {
  const element = find(ref);
  if (!element) throw new Error("trodden: stale element");
  return element;
};

// `document.open()`, with which editors build their frames, drops a window's listeners; observers survive it.
const listeners = [];
function always(type, listener) {
  listeners.push([type, listener]);
  addEventListener(type, listener, true);
}
new MutationObserver(() => listeners.forEach(([type, listener]) => addEventListener(type, listener, true)))
  .observe(document, { childList: true });

// Resolves references for the selector engine in engine.js.
always("trodden:where", (event) => find(event.detail)?.dispatchEvent(new Event("trodden:here", { composed: true })));
