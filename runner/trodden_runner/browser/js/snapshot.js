// Takes a snapshot of a frame: the fingerprints of its controls, with their current state.

const KEPT = ["id", "name", "type", "placeholder", "autocomplete", "title", "data-action", "rel", "target"];
const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), .spinner, .skeleton, .loading, .loader";
const MOST_HIT_TESTS = 200;

function attributesOf(element, role) {
  const found = {};
  const keep = (key, value) => value && (found[key] = tidy(value, 120));
  for (const name of KEPT) keep(name, attr(element, name));
  // Some frameworks put their event wiring there.
  if (!/^[\w-]+$/.test(found["data-action"] ?? "x")) delete found["data-action"];
  keep("class", attr(element, "class"));
  keep("testid", TEST_IDS.map((name) => attr(element, name)).find(Boolean));
  if (element.hasAttribute("href")) found.href = address(attr(element, "href") || "#");
  if (!FIELD_ROLES.has(role)) keep("value", attr(element, "value") || attr(element, "data-value"));
  if (PRESS_ROLES.has(role)) keep("icon", iconOf(element));
  if (PRESS_ROLES.has(role) && element.hasAttribute("aria-label")) keep("text", textOf(element));
  if (element.isContentEditable) found.type = "rich";
  else if (isHiddenInput(element)) found.type = "code";
  if (element.type === "password") found.type = "password";
  return found;
}

function stateOf(element, role) {
  if (TOGGLE_ROLES.has(role)) return (element.checked ?? attr(element, "aria-checked") === "true") ? "on" : "off";
  if (element.localName === "select") return tidy([...element.selectedOptions].map((option) => option.label).join(", "));
  if (role === "combobox" && element.localName !== "input") return textOf(element);
  return { true: "on", false: "off" }[attr(element, "aria-pressed")] ?? "";
}

function valueOf(element) {
  // A password never leaves the page; its length is enough to show that it was entered.
  if (element.type === "password") return "*".repeat(element.value.length);
  if (element.type === "file") return [...element.files].map((file) => file.name).join(", ");
  if (element.isContentEditable) return element.innerText.toWellFormed();
  return element.matches("input, textarea") ? element.value.toWellFormed() : "";
}

function describe(element) {
  const role = roleOf(element);
  const handle = handleOf(element);
  const sight = sightOf((isRendered(element) && listBoxOf(element)) || handle);
  const rect = rectOf(handle);
  const { row, listed } = rowOf(element);
  const region = regionOf(element);
  const picked = role === "option" || role === "treeitem";
  const seen = {
    role, region, listed,
    tag: element.localName,
    name: nameOf(element),
    label: labelOf(element),
    content: picked || (!isControlRole(role) && role !== "heading") || (listed && role === "link" && region !== "nav" && /^(?!#|javascript:)./.test(attr(element, "href"))),
    attributes: attributesOf(element, role),
    section: sectionOf(element),
    nearby: row ? cellsOf(row).cells.slice(0, MOST_CELLS) : [],
    columns: row ? columnsOf(row) : [],
    sends: sendsOf(element),
    submits: submits(element),
    required: element.required === true || attr(element, "aria-required") === "true",
    state: stateOf(element, role),
    faint: sight === "faint",
    path: pathOf(element),
    box: [rect.left + scrollX, rect.top + scrollY, rect.width, rect.height].map(Math.round),
    ref: `${documentId}:${refOf(element)}`,
    hidden: sight === "hidden",
    single: element.maxLength === 1,
    group: refOf(groupOf(element)),
    row: refOf(row),
    layer: refOf(layerOf(element)),
    disabled: element.matches(":disabled, [aria-disabled=true]"),
  };
  if (handle !== element) Object.assign(seen, { styled: true, handle: `${documentId}:${refOf(handle)}` });
  else if (aimOf(element) !== element) seen.handle = `${documentId}:${refOf(aimOf(element))}`;
  else if (sight === "shown" && PRESS_ROLES.has(role)) seen.label_aside = labelAside(element) !== null;
  if (FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role)) {
    seen.value = FIELD_ROLES.has(role) ? valueOf(element) : "";
    seen.defaulted = /\p{L}/u.test(element.defaultValue ?? "");
    seen.readonly = element.readOnly === true;
    if (element.willValidate && !element.validity.valid && !element.form?.noValidate) seen.invalid = element.validationMessage;
  }
  if (element.localName === "select") {
    seen.options = [...element.options].filter((option) => !option.disabled)
      .map((option) => ({ label: tidy(option.label), value: option.value.toWellFormed(), selected: option.selected }));
  }
  const expanded = role === "summary" ? String(element.parentElement.open) : attr(element, role === "tab" ? "aria-selected" : "aria-expanded");
  if (expanded) seen.expanded = expanded === "true";
  else if (role === "tab" || element.matches("[aria-haspopup], [popovertarget], [data-toggle], [data-bs-toggle]")) seen.expanded = false;
  if (element.matches("[aria-current]:not([aria-current=false]), .active, .current")) seen.current = true;
  if (picked && (attr(element, "aria-selected") === "true" || focused()?.ariaActiveDescendantElement === element)) seen.current = true;
  return seen;
}

const hasOwnText = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());

// Everything besides the controls that could be read, dropped on, or clicked without looking clickable.
function isContent(element, tag) {
  if (SILENT.has(element.localName) || element.control || !isRendered(element)) return false;
  if (inNativeControl(element)) return reading && element.localName === tag; // such as a count inside a button
  return element.localName === tag || ["table", "grid", "treegrid", "list"].includes(roleOf(element)) || hasOwnText(element);
}

function mainHeading() {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((heading) => sightOf(heading) === "shown");
  const headings = shown("h1").length ? shown("h1") : shown("h2");
  const heading = headings.find((one) => regionOf(one) === "main") ?? headings.at(-1);
  return heading ? textOf(heading, { most: 120 }) : "";
}

const TYPED_ROLES = new Set(["textbox", "spinbutton"]);
function focused() {
  let focus = document.activeElement;
  while (focus?.shadowRoot?.activeElement) focus = focus.shadowRoot.activeElement;
  return focus;
}

// The page pruned to what a step depends on: the elements that could be its target, and their forms.
function pruned(all, wanted) {
  const roles = new Set(wanted.map(({ role }) => role));
  const marked = all.filter((element) => isControlRole(attr(element, "role")) || isControlRole(implicitRole(element)));
  const fits = (element) => {
    const text = `${nameOf(element)} ${labelOf(element)}`.toLowerCase();
    return wanted.some(({ role, word }) => role === roleOf(element) && text.includes(word));
  };
  const likely = new Set(marked.filter((element) => roles.has(roleOf(element)) && fits(element)));
  const forms = new Set([...likely].filter((element) => roleOf(element) !== "link").map(groupOf));
  forms.delete(null);
  return marked.filter((element) => likely.has(element) || (forms.size && roleOf(element) !== "link" && forms.has(groupOf(element))));
}

function snapshot({ content = "", notes = false, most = Infinity, also = null, read = false, only = null }) {
  forget();
  reading = read;
  const all = allElements();
  if (all.length > most) return { too_large: all.length };
  let hitTests = MOST_HIT_TESTS;
  const elements = [];
  for (const element of only ? pruned(all, only) : all) {
    if (element.localName === "option" || element.localName === "label" && element.control && element !== also) continue;
    if (!isControl(element) && element !== also && !(content && isContent(element, content))) continue;
    const seen = describe(element);
    if (!seen.hidden && seen.box[1] - scrollY < innerHeight && hitTests-- > 0) seen.clear = coverOf(aimOf(element)) === null;
    elements.push(seen);
  }
  const busy = [...document.querySelectorAll(BUSY)].some((element) => sightOf(element) === "shown") ||
    document.getAnimations().some((one) => one.playState === "running" && one.effect?.getComputedTiming().endTime < 2000);
  const spoken = document.querySelector("main [lang]:has(form, button), body > [lang]") ?? document.documentElement;
  const focus = focused();
  return {
    url: location.href, document: documentId, heading: mainHeading(), busy, elements,
    title: tidy(document.title), language: spoken ? attr(spoken, "lang").split("-")[0].toLowerCase() : "",
    focus: focus && focus !== document.body ? `${documentId}:${refOf(focus)}` : "",
    ...(notes ? notesOf(all) : {}),
  };
}

// Scripts that build widgets run on `load`, but one slow image must not hold a run up.
const LOAD_GRACE = 1500;
let loading;
const loaded = () => (loading ??= new Promise((resolve) => {
  if (document.readyState === "complete") return resolve();
  const grace = () => setTimeout(resolve, LOAD_GRACE);
  addEventListener("pageshow", resolve, { once: true }); // after the page's own listeners for `load`
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", grace, { once: true });
  else grace();
}));

api.look = async (options) => {
  await loaded();
  // A click would take the focus from the field, and the page may change its value then.
  const focus = focused();
  if (options.blur && focus?.matches("input, textarea") && TYPED_ROLES.has(roleOf(focus))) focus.blur();
  return stringify(snapshot(options));
};

api.viewport = () => [innerWidth, innerHeight];

api.inspect = (ref) => {
  forget();
  return stringify(describe(api.element(ref)));
};

// Resolves when the page next changes (true), or after that many milliseconds (false).
api.change = (milliseconds) => new Promise((resolve) => {
  const finish = (changed) => {
    observer.disconnect();
    resolve(changed);
  };
  const observer = new MutationObserver(() => setTimeout(finish, 20, true));
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  setTimeout(finish, milliseconds, false);
});
