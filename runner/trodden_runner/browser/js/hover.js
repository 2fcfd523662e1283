// Notices what a hover brings into view, so that a click on it can be taught as "hover, then click".

const HOVER_MS = 700; // menus open within this long of the pointer's arrival
const revealedBy = new WeakMap();
let wasShown = null;
let hovered = { element: null, at: 0 };
let lastActionAt = 0;

function near(revealer, element) {
  const [a, b] = [revealer.getBoundingClientRect(), (element.closest("ul, [role=menu]") ?? element.parentElement ?? element).getBoundingClientRect()];
  const gap = Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom);
  return gap < 40 || revealer.parentElement?.contains(element);
}

function scanShown() {
  const options = { visibilityProperty: true, opacityProperty: true };
  const shown = new Set([...document.querySelectorAll(`${WIDGETS}, [onclick]`)].filter((one) => one.checkVisibility(options)));
  const now = performance.now();
  // An element that has only just appeared, or that takes text, opens no menu.
  const settled = hovered.element && !hovered.element.matches(FIELDS) && (!hovered.element.matches(WIDGETS) || wasShown?.has(hovered.element));
  const replaced = wasShown && [...wasShown].some((one) => !one.isConnected && !revealedBy.has(one));
  const byHover = settled && !replaced && !hovered.arrived && now - hovered.at < HOVER_MS && hovered.at > lastActionAt;
  for (const element of wasShown ? shown : []) {
    if (wasShown.has(element)) continue;
    if (byHover && now - lastActionAt > 50 && !element.contains(hovered.element) && near(hovered.element, element)) revealedBy.set(element, hovered.element);
    else revealedBy.delete(element);
  }
  wasShown = shown;
}

// Returns the elements to hover over, outermost first, to make this one appear.
function hoversFor(element) {
  const chain = [];
  for (let next = revealedBy.get(element); next?.isConnected && !chain.includes(next); next = revealedBy.get(next)) chain.unshift(next);
  return chain;
}

// What appears in a good part of the window was loaded. No menu opens from so large a thing.
const isBackdrop = (element) => element.offsetWidth * element.offsetHeight > (innerWidth * innerHeight) / 4;
const isFadingIn = (element) => Boolean(closest(element, (node) => styleOf(node).position === "fixed" && Number(styleOf(node).opacity) < 0.5));

let scanDue = 0;
always("mouseover", (event) => {
  if (!event.isTrusted || isOurs(event)) return;
  forget();
  // A layer that a click has opened comes under the pointer before its content shows. Hovering has not revealed that.
  const element = controlAt(event.composedPath()[0]);
  const arrived = element.matches("dialog, [role=dialog], [role=alertdialog], [aria-modal=true]") || isFadingIn(element) || isBackdrop(element);
  hovered = { element, arrived, at: performance.now() };
  clearTimeout(scanDue);
  // After the page's own listeners have run.
  scanDue = setTimeout(scanShown);
});
addEventListener("DOMContentLoaded", scanShown);
setInterval(scanShown, 200);
