// Scrolls lists that draw only the rows near their window, or that load more rows at their end.

const LEAST_OVERFLOW = 20; // pixels; a box that overflows by less is only clipping its text

function scrollerOf(element) {
  const scrolls = (node) =>
    node.scrollHeight > node.clientHeight + LEAST_OVERFLOW && /auto|scroll|hidden/.test(styleOf(node).overflowY);
  // The body's overflow is the page's, unless the root element has one of its own.
  const isPage = (node) => node === document.documentElement ||
    (node === document.body && styleOf(document.documentElement).overflowY === "visible");
  const found = closest(parentOf(element) ?? element, (node) => isPage(node) || scrolls(node));
  return !found || isPage(found) ? document.scrollingElement : found;
}

// Where an element is in its scroller's content, however far that has been scrolled.
function offsetIn(scroller, element) {
  const top = scroller === document.scrollingElement ? 0 : rectOf(scroller).top + scroller.clientTop;
  return Math.round(rectOf(element).top - top + scroller.scrollTop);
}

function scrollTo(scroller, top) {
  const before = scroller.scrollTop;
  scroller.scrollTo({ top, behavior: "instant" });
  return scroller.scrollTop !== before;
}

// Brings the lowest of each list's rows to the top, so that the rows after it are drawn. False if nothing moved.
function scrollPast(rows, rewind) {
  let moved = false;
  for (const [scroller, own] of Map.groupBy(rows, scrollerOf)) {
    const lowest = own.reduce((most, row) => Math.max(most, offsetIn(scroller, row)), 0);
    // A row that is taller than the window is at the top already.
    const next = lowest > scroller.scrollTop + 1 ? lowest : scroller.scrollTop + scroller.clientHeight;
    moved = scrollTo(scroller, rewind ? 0 : next) || moved;
  }
  return moved;
}

api.scrollPast = (refs, rewind) => {
  forget();
  return scrollPast(refs.map(find).filter(Boolean), rewind);
};
