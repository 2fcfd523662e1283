// The approval page: shows the mirror, sends the person's gestures to it, and answers without a reload.

const ARMING_MS = 700; // a key or click meant for the previous question must not answer a consequential one
const BUTTONS = ["left", "middle", "right"];
const [mirror, keys] = ["mirror", "keys"].map((id) => document.getElementById(id));
const panel = () => document.getElementById("ask");
let newest, loading, sending;
const waiting = [];

function showNewest() {
  if (loading || newest === mirror.dataset.serial || newest === "0") return;
  loading = true;
  mirror.src = `${mirror.dataset.from}?${(mirror.dataset.serial = newest)}`;
}
addEventListener("picture", ({ detail }) => ((newest = detail), showNewest()));
for (const type of ["load", "error"]) {
  mirror.addEventListener(type, () => {
    loading = false;
    mirror.hidden &&= type === "error";
    if (newest) showNewest();
  });
}

// One request at a time, so that keys arrive in order.
async function flush() {
  while (waiting.length) {
    const body = new URLSearchParams({ csrf: keys.dataset.csrf, gestures: JSON.stringify(waiting.splice(0)) });
    await fetch(keys.dataset.to, { method: "POST", body }).catch(() => {});
  }
  sending = null;
}
function send(gesture) {
  if (gesture.do === "move" && waiting.at(-1)?.do === "move") waiting.pop();
  waiting.push(gesture);
  sending ??= flush();
}

function positionOf(event) {
  const { left, top, width, height } = mirror.getBoundingClientRect();
  const within = (fraction) => Math.min(Math.max(fraction, 0), 1);
  return { x: within((event.clientX - left) / width), y: within((event.clientY - top) / height) };
}
const heldKeys = (event) => [(event.ctrlKey || event.metaKey) && "ControlOrMeta", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);
const isControlling = () => panel().dataset.mode !== "watch";
const pressed = (event) => ({ ...positionOf(event), button: BUTTONS[event.button] ?? "left", count: Math.min(event.detail || 1, 3), held: heldKeys(event) });
let down = false;
mirror.addEventListener("mousemove", (event) => isControlling() && send({ do: "move", ...positionOf(event) }));
mirror.addEventListener("mousedown", (event) => {
  if (!isControlling()) return;
  event.preventDefault();
  if (!keys.hidden) keys.focus({ preventScroll: true });
  down = true;
  send({ do: "down", ...pressed(event) });
});
addEventListener("mouseup", (event) => down && ((down = false), send({ do: "up", ...pressed(event) })));
mirror.addEventListener("contextmenu", (event) => isControlling() && event.preventDefault());
mirror.addEventListener("wheel", (event) => {
  if (event.ctrlKey || !(isControlling() || panel().matches(".proposal"))) return;
  event.preventDefault();
  send({ do: "wheel", ...positionOf(event), by: [event.deltaX, event.deltaY] });
}, { passive: false });

// Text is read from the field's input events, so that pasting, accents and input methods work.
const sendText = () => keys.value && (send({ do: "text", text: keys.value }), (keys.value = ""));
keys.addEventListener("input", (event) => event.isComposing || sendText());
keys.addEventListener("compositionend", sendText);
keys.addEventListener("keydown", (event) => {
  const chord = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (event.isComposing || /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/.test(event.key)) return;
  if (event.key.length === 1 && (!chord || event.key === "v")) return;
  event.preventDefault();
  if (event.key === "Escape") return panel().querySelector("h2")?.focus();
  const held = [chord && "ControlOrMeta", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);
  send({ do: "key", text: [...held, event.key].join("+") });
});
addEventListener("keydown", (event) => {
  if (event.key === "w" && !keys.hidden && !event.ctrlKey && !event.metaKey && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    keys.focus({ preventScroll: true });
  }
});
addEventListener("click", ({ target }) => {
  const { gesture, text = "" } = target.closest("[data-gesture]")?.dataset ?? {};
  if (gesture) send({ do: gesture, text });
});

addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || !("quiet" in form.dataset)) return;
  event.preventDefault();
  if (panel().matches("[data-weighty]:not([data-armed])")) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  form.ariaBusy = "true";
  await sending;
  const response = await fetch(form.getAttribute("action"), { method: "POST", body }).catch(() => null);
  form.ariaBusy = null;
  if (response && !response.ok) location.reload();
});

function maskValueField(element) {
  const value = element.form.elements.value;
  if (value.matches("input")) value.type = "hides" in element.selectedOptions[0].dataset ? "password" : "text";
}
addEventListener("change", ({ target }) => {
  if (target.id !== "element") return;
  target.form.elements.do.value = target.selectedOptions[0].dataset.do;
  maskValueField(target);
});
addEventListener("toggle", ({ target }) => {
  if (!target.open || !target.matches(".edit")) return;
  const fields = [...target.querySelectorAll("select, textarea, input:not([type=hidden])")];
  (fields.find((one) => one.id === "value" && one.value) ?? fields[0])?.focus();
}, true);

// A site's list or picker is laid over the picture, below its control.
function placePopup(popup) {
  const [x, y] = popup.dataset.place.split(" ").map(Number);
  const { left, top, width, height } = mirror.getBoundingClientRect();
  const within = (start, wanted, room) => Math.max(start, Math.min(start + wanted, start + room));
  popup.style.left = `${scrollX + within(left, x * width, width - popup.offsetWidth)}px`;
  popup.style.top = `${scrollY + within(top, y * height, height - popup.offsetHeight)}px`;
}
addEventListener("resize", () => document.querySelectorAll(".overlay").forEach(placePopup));

function openPopup(popup) {
  placePopup(popup);
  const [choose, cancel] = popup.querySelectorAll("button");
  popup.addEventListener("click", ({ target }) => target.matches("option") && choose.click());
  popup.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape") cancel.click();
    else if (key === "Enter" && target.matches("select")) choose.click();
  });
  popup.scrollIntoView({ block: "nearest" });
}

let typing = false; // the keyboard was in the site, and returns there after a list, a dialog or a file chooser
addEventListener("focusin", ({ target }) => panel().dataset.mode === "work" && (typing = target === keys));

addEventListener("prepared", ({ target }) => {
  if (!target.contains(panel())) return;
  const shown = panel();
  setTimeout(() => shown.setAttribute("data-armed", ""), "weighty" in shown.dataset ? ARMING_MS : 0);
  keys.hidden = shown.dataset.mode !== "work";
  typing &&= !keys.hidden || shown.matches(".popup, .dialog, .files");
  for (const element of shown.querySelectorAll("#element")) maskValueField(element);
  for (const popup of shown.querySelectorAll(".overlay")) openPopup(popup);
  if (typing && !keys.hidden) keys.focus({ preventScroll: true });
  else (shown.querySelector("[role=alert]") ?? shown.querySelector("[data-first]") ?? shown.querySelector("h2"))?.focus({ preventScroll: true });
});
