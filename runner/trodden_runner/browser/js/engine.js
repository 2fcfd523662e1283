({
  // A selector engine: `trodden=REF` is the element that has that reference in a snapshot. It runs in Playwright's
  // isolated world, and asks the page's world through an event. If it ran there, Playwright would have to load its
  // whole injected script a second time for every page.
  query(root, ref) {
    let found = null;
    const here = (event) => (found = event.composedPath()[0]);
    addEventListener("trodden:here", here, true);
    dispatchEvent(new CustomEvent("trodden:where", { detail: ref }));
    removeEventListener("trodden:here", here, true);
    // Throwing ends Playwright's wait at once: a replaced element never comes back.
    if (!found) throw new Error("trodden: stale element");
    return found;
  },
  queryAll(root, ref) {
    return [this.query(root, ref)];
  },
})
