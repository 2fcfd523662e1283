// Lets a person point at an element. The click is swallowed, so pointing does nothing to the page.

let pointing = null;
let outline = null;

function outlineElement(element) {
  outline?.remove();
  if (!element) return;
  const { left, top, width, height } = element.getBoundingClientRect();
  outline = document.createElement("trodden-outline");
  outline.popover = "manual";
  outline.style.cssText = `all: initial; position: fixed; pointer-events: none; left: ${left - 3}px; top: ${top - 3}px;
    width: ${width + 2}px; height: ${height + 2}px; border: 2px solid #e8590c; border-radius: 4px; background: #e8590c1f`;
  document.documentElement.append(outline);
  outline.showPopover();
}

const isOurs = (event) => event.composedPath().some((node) => node.localName === "trodden-toolbar");

function stopPointing(element = null) {
  outlineElement(null);
  pointing?.resolve(element);
  pointing = null;
}

// `widen` maps the element under the pointer to the one that would be taken.
function point(widen) {
  stopPointing();
  return new Promise((resolve) => (pointing = { resolve, widen }));
}

// Added before any of the page's own listeners, so that these come first.
for (const type of ["pointermove", "pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
  always(type, (event) => {
    if (!pointing || !event.isTrusted || isOurs(event)) return;
    forget();
    const element = pointing.widen(event.composedPath()[0]);
    if (type === "pointermove") return outlineElement(element);
    event.preventDefault();
    event.stopImmediatePropagation();
    if (type === "click" && element) stopPointing(element);
  });
}

// `shape` is what the step reads, if it reads.
api.point = async (shape) => {
  const container = { table: TABLES, list: "ul, ol, tbody, [role=list]" }[shape];
  const element = await point(shape ? (target) => (container && closest(target, container)) || target : controlAt);
  return element && api.capture(element, { exactly: true, read: Boolean(shape) });
};
api.stopPointing = () => stopPointing();

// Blocks input while a proposal waits for its answer, since nothing done to the page then would be recorded.
let frozen = false;
let proposed = null;
for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "keydown", "beforeinput", "paste", "drop"]) {
  always(type, (event) => {
    if (!frozen || !event.isTrusted) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
}
always("scroll", () => proposed && !pointing && outlineElement(proposed));

api.freeze = (on, ref) => {
  frozen = on;
  proposed = (ref && find(ref)) || null;
  proposed?.scrollIntoView({ block: "nearest", behavior: "instant" });
  outlineElement(proposed);
};

// Notes what a person works next, as it is before the page reacts. Unlike pointing, it lets the page have the input.
let noteUse = null;
for (const type of ["pointerdown", "keydown", "input"]) {
  always(type, (event) => {
    const target = event.composedPath()[0];
    if (!noteUse || event.key === "Tab" || !(event.isTrusted || type === "input") || target === document.body) return;
    forget();
    const element = controlAt(target);
    if (element !== lastUsed) noteUse(api.capture((lastUsed = element), { exactly: true }));
  });
}
let lastUsed = null;
api.nextUse = () => new Promise((resolve) => (noteUse = (text) => ((noteUse = null), resolve(text))));
