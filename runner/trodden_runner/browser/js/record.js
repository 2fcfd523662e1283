// Reports a person's actions to the recorder. Only real input counts, and the page is captured before it reacts.

const DRAG_PIXELS = 12;
const COMMAND_KEYS = /^(Enter|Escape|Tab|Arrow\w+|Page\w+|Home|End|Delete|Backspace|F\d+| )$/;
const clock = Date.now;
const tell = (type, details = {}) => globalThis.__troddenRecord?.(stringify({ type, at: clock(), ...details }));

// A password manager fills fields for the person, with events that are not trusted but are not the page's either.
const madeByPage = new WeakSet();
const dispatch = EventTarget.prototype.dispatchEvent;
EventTarget.prototype.dispatchEvent = function (event) {
  if (event instanceof Event) madeByPage.add(event);
  return dispatch.call(this ?? globalThis, event);
};
const byPerson = (event) => event.isTrusted || (event.type === "input" && !madeByPage.has(event));

const listen = (type, handle) => always(type, (event) => {
  if (byPerson(event) && !isOurs(event)) handle(event, event.composedPath()[0]);
});
const captured = (element, read = false) => stringify(capture(element, { exactly: true, read }));
const isTextField = (element) => element.isContentEditable || (element.matches("input, textarea") && !element.matches(
  "[type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image]"));
const editorOf = (element) => (element.isContentEditable ? closest(element, isEditor) : element);
const modifiersOf = (event) => [
  (event.ctrlKey || event.metaKey) && "ControlOrMeta", event.altKey && "Alt", event.shiftKey && "Shift",
].filter(Boolean);

let press = null; // the pointer is down
let typing = null; // the field being typed in, and its capture from before the first key
let lastClick = null;

function tellAction(type, details) {
  lastActionAt = performance.now();
  tell(type, details);
}

function tellHovers(element) {
  for (const revealer of hoversFor(element)) {
    if (!revealer.contains(element) || roleOf(revealer) !== roleOf(element)) tell("hover", { capture: captured(revealer) });
  }
  revealedBy.delete(element);
}

function release(event) {
  const { element, capture: before, button, at } = press;
  press = null;
  typing = null;
  if (element.matches("input[type=checkbox], input[type=radio]")) return; // its input event tells the result
  lastClick = { element, at: performance.now() };
  const count = Math.min(event.detail || 1, 3);
  tellAction("click", { capture: before, at, button: ["left", "middle", "right"][button] ?? "left", count, modifiers: modifiersOf(event) });
}

listen("pointerdown", (event, target) => {
  forget();
  scanShown();
  const element = controlAt(target);
  if (element === document.documentElement) return;
  tellHovers(element);
  press = { element, capture: captured(element), button: event.button, x: event.clientX, y: event.clientY, at: clock() };
  lastActionAt = performance.now();
});

function dropOn(place) {
  const { element, capture: before, at } = press;
  press = null;
  const target = place && (closest(place, "[id], [data-testid], [aria-label], li, ul, ol, section, tr") ?? place);
  if (target && target !== element) tellAction("drag", { capture: before, at, onto: captured(target) });
}

// Reported on release, not on click, since an option that vanishes on mousedown never gets a click.
listen("mouseup", (event) => {
  if (!press) return;
  const travelled = Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_PIXELS;
  const under = document.elementsFromPoint(event.clientX, event.clientY).find((one) => !press.element.contains(one));
  if (!travelled || isTextField(press.element)) return release(event);
  if (String(getSelection())) return void (press = null);
  if (press.element.matches("a:hover, button:hover")) return release(event);
  dropOn(under);
});
listen("drop", (event, target) => press && dropOn(target));
listen("dragend", () => (press = null));

function beginTyping(element) {
  if (typing?.element !== element) typing = { element, capture: captured(element), told: false };
}

function tellText(element) {
  beginTyping(element);
  const text = element.isContentEditable ? element.innerText.replace(/\n+$/, "") : element.value;
  const first = typing.told ? {} : { capture: typing.capture };
  typing.told = true;
  tellAction("text", { ...first, ref: `${documentId}:${refOf(element)}`, text: text.toWellFormed() });
}

// Editors often cancel the input event and draw the text themselves.
function tellEditor(target) {
  if (target.isContentEditable) setTimeout(() => tellText(editorOf(target)));
}

listen("beforeinput", (event, target) => {
  if (isTextField(target)) beginTyping(editorOf(target));
  tellEditor(target);
});
listen("paste", (event, target) => tellEditor(target));

function tellFiles(input, opener) {
  if (input.files.length) tellAction("upload", { capture: captured(opener ?? input), replaces: Boolean(opener), names: [...input.files].map((file) => file.name) });
}

// `input`, unlike `change`, crosses shadow boundaries.
listen("input", (event, target) => {
  forget();
  if (isTextField(target)) return tellText(editorOf(target));
  typing = null;
  if (target.matches("select")) {
    tellAction("choose", { capture: captured(target), labels: [...target.selectedOptions].map((option) => tidy(option.label)) });
  } else if (target.type === "file") {
    if (!chosenThrough.has(target)) tellFiles(target);
  } else if (target.matches("input")) tellAction("tick", { capture: captured(target), on: target.checked });
});

// A button may open a file input that is hidden, or not in the page at all.
const chosenThrough = new WeakSet();
for (const method of ["click", "showPicker"]) {
  const original = HTMLInputElement.prototype[method];
  HTMLInputElement.prototype[method] = function (...given) {
    const opener = this.type === "file" && lastClick && performance.now() - lastClick.at < 1000 && lastClick.element;
    if (opener && opener !== this) {
      chosenThrough.add(this);
      this.addEventListener("change", () => tellFiles(this, opener), { once: true, capture: true });
    }
    return original.apply(this, given);
  };
}

listen("keydown", (event, target) => {
  if (event.isComposing || /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead)$/.test(event.key)) return;
  forget();
  const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const role = roleOf(target);
  if (isTextField(target)) {
    const suggests = [...document.querySelectorAll("[role=option]")].some((option) => sightOf(option) === "shown");
    const lines = target.isContentEditable || target.matches("textarea");
    const edits = chord ? event.key !== "Enter" && event.key !== "s"
      : event.key === "Enter" ? lines && !suggests
      : !/^(Escape|Tab)$/.test(event.key) && !(suggests && /^Arrow(Up|Down)$/.test(event.key));
    if (edits) return void (beginTyping(editorOf(target)), /^(Backspace|Delete|Enter)$/.test(event.key) && tellEditor(target));
  } else if (target.matches("select, input[type=checkbox], input[type=radio]")) {
    if (event.key !== "Enter" || target.matches("select")) return; // its input event tells the result
  } else if (PRESS_ROLES.has(role) && !chord && (event.key === "Enter" || (event.key === " " && role !== "link"))) {
    lastClick = { element: target, at: performance.now() };
    return tellAction("click", { capture: captured(target), button: "left", count: 1, modifiers: [] });
  } else if (event.key === "Tab" || (chord && /^[acflrtw]$/.test(event.key)) || (!chord && !COMMAND_KEYS.test(event.key) && event.key.length > 1)) return;
  typing = null;
  const modifiers = modifiersOf(event).filter((modifier) => modifier !== "Shift" || event.key.length > 1);
  const key = [...modifiers, event.key === " " ? "Space" : event.key].join("+");
  tellAction("press", isControl(target) ? { capture: captured(editorOf(target)), key } : { page: stringify(snapshot({ notes: true })), key });
});

for (const kind of ["alert", "confirm", "prompt"]) {
  const original = globalThis[kind];
  globalThis[kind] = (message = "", ...rest) => {
    const answer = original.call(globalThis, message, ...rest);
    tell("dialog", { kind, message: String(message), accepted: kind === "alert" || (answer !== null && answer !== false), text: kind === "prompt" ? answer : null });
    return answer;
  };
}

function listAround(element) {
  const table = closest(element, TABLES);
  return table ?? closest(element, (node) => node.parentElement && (node.matches("li, [role=listitem]") || twinsOf(node)));
}

// Returns what the toolbar then says.
async function useTool(tool) {
  if (tool === "finish") return void tell("finish");
  const element = await point({ list: listAround, leave: controlAt }[tool] ?? ((target) => target));
  if (!element) return;
  forget();
  if (tool !== "list") {
    const text = shownText(element);
    tell(tool, { capture: captured(element, tool === "value"), text });
    return `${tool === "value" ? "Read" : "Noted"}: ${tidy(text).slice(0, 30)}`;
  }
  if (element.matches(TABLES)) {
    tell("table", { capture: captured(element, true) });
    return `Read a table of ${tableOf(element).rows.length}`;
  }
  const items = [...element.parentElement.children].filter((one) => one.localName === element.localName);
  tell("list", { capture: api.captureList(items) });
  return `Read a list of ${items.length}`;
}

if (globalThis === top) {
  navigation.addEventListener("navigate", (event) => {
    const { navigationType, destination, userInitiated } = event;
    if (navigationType === "traverse" && userInitiated) tell(destination.index < navigation.currentEntry.index ? "back" : "forward");
    else if (!destination.sameDocument) tell("leaving");
  });
  addEventListener("DOMContentLoaded", () => {
    const how = performance.getEntriesByType("navigation")[0]?.type ?? "";
    tell("arrived", { how, referred: document.referrer !== "" })?.then(api.toolbar);
  });
  // `finish` is the label of the toolbar's last button. Without one, nothing is being recorded.
  api.toolbar = (finish) => {
    document.querySelector("trodden-toolbar")?.remove();
    if (finish) showToolbar(useTool, finish);
  };
  // A last snapshot of a page that the person is about to leave or close.
  let lookDue = 0;
  const lookSoon = () => (lookDue ||= setTimeout(() => {
    lookDue = 0;
    tell("page", { page: stringify(snapshot({ notes: true, most: 20000 })) });
  }, 150));
  new MutationObserver((changes) => changes.some((change) => change.target !== document.documentElement) && lookSoon())
    .observe(document, { subtree: true, childList: true, characterData: true });
}
