// Keeps a page up to date, and adds keyboard shortcuts, copy buttons and form drafts. Forms and links work without it.

const PAUSE_MS = 700; // the least time between two fetches caused by change events
const CLOCK_MS = 60_000; // texts such as "3 minutes ago" go out of date without any event
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const served = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));
let stamp = document.body.dataset.stamp;
let source, fetching, again;

// What was typed into a form survives a reload, except for passwords.
const draftFields = (form) => [...form.elements].filter((one) => one.name && !/password|hidden|submit/.test(one.type) && !("secret" in one.dataset));
const isCheckable = (field) => /checkbox|radio/.test(field.type);
const draftKey = (form) => `draft ${location.pathname} ${form.dataset.draft}`;
addEventListener("input", ({ target: { form } }) => {
  if (form?.dataset.draft) sessionStorage.setItem(draftKey(form), JSON.stringify(draftFields(form).map((one) => (isCheckable(one) ? one.checked : one.value))));
});

function prepare(root) {
  for (const button of all("[data-copy]", root)) button.hidden = !navigator.clipboard;
  for (const form of all("form[data-draft]", root)) {
    const kept = JSON.parse(sessionStorage.getItem(draftKey(form)));
    if (kept?.length !== draftFields(form).length) continue;
    draftFields(form).forEach((one, place) => (one[isCheckable(one) ? "checked" : "value"] = kept[place]));
    form.closest("details")?.setAttribute("open", "");
  }
  root.dispatchEvent(new Event("prepared", { bubbles: true }));
  root.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
}

function swap(old, fresh) {
  const focusable = (root) => all("a, button, input, select, textarea, summary, [tabindex]", root);
  const focused = old.contains(document.activeElement) && document.activeElement;
  served.set(old.id, fresh.outerHTML);
  old.replaceWith(fresh);
  if (focused && !fresh.dataset.key) focusable(fresh).find((one) => one.tagName === focused.tagName && one.href === focused.href && one.textContent === focused.textContent)?.focus({ preventScroll: true });
  prepare(fresh);
}

function applyPage(text) {
  const page = new DOMParser().parseFromString(text, "text/html");
  stamp = page.body.dataset.stamp;
  document.title = page.title;
  for (const old of all("[data-live]")) {
    const fresh = page.getElementById(old.id);
    // A part with a key holds a form or a video, so it is left alone while its key stays.
    if (fresh && (fresh.dataset.key ? fresh.dataset.key !== old.dataset.key : fresh.outerHTML !== served.get(old.id))) swap(old, fresh);
  }
}

async function refresh(pause = PAUSE_MS) {
  if (fetching) return void (again = true);
  fetching = true;
  try {
    const response = await fetch(location.href);
    if (response.ok) applyPage(await response.text());
    else if (response.status < 429) location.reload();
    await new Promise((resolve) => setTimeout(resolve, pause));
  } catch {
    // The event source's onerror shows the offline notice.
  }
  fetching = false;
  if (again) (again = false), refresh(pause);
}

// A browser keeps only six connections to one server, so a hidden tab gives its own up.
function listen() {
  source?.close();
  if (document.hidden || !document.body.dataset.events) return;
  const offline = document.getElementById("offline");
  source = new EventSource(document.body.dataset.events);
  source.onopen = () => (offline.hidden = true);
  source.onerror = () => {
    offline.hidden = false;
    if (source.readyState === EventSource.CLOSED) setTimeout(listen, 15_000);
  };
  source.addEventListener("changed", ({ data }) => data !== stamp && refresh(document.getElementById("ask") ? 30 : PAUSE_MS));
  source.addEventListener("picture", ({ data }) => dispatchEvent(new CustomEvent("picture", { detail: data })));
}
document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", () => source?.close());
addEventListener("pageshow", listen);
setInterval(() => source?.readyState === EventSource.OPEN && refresh(), CLOCK_MS);

addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (form.dataset.draft) sessionStorage.removeItem(draftKey(form));
});

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) return;
  const control = all(":is(a, button, input, summary)[data-key]").find((one) => one.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.matches("input") ? control.focus() : control.click();
});

function show(link) {
  for (const one of all("[data-shows]")) one.ariaCurrent = one === link ? "true" : null;
  document.getElementById("shown").src = link.href;
  document.getElementById("shown-step").textContent = link.dataset.shows;
}
addEventListener("focusin", ({ target }) => target.dataset?.shows && show(target));

addEventListener("click", async (event) => {
  const link = event.target.closest("[data-shows]");
  if (link) {
    event.preventDefault();
    show(link);
    document.getElementById("shown").scrollIntoView({ block: "nearest" });
  } else if (event.target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(event.target.previousElementSibling.textContent);
    event.target.textContent = "Copied";
    setTimeout(() => (event.target.textContent = "Copy"), 1500);
  }
});

addEventListener("DOMContentLoaded", () => {
  prepare(document.body);
  // This page is the response to a POST, so replace its URL: a reload would send the form again.
  for (const one of all("[data-once]")) history.replaceState(null, "", one.dataset.once);
});
