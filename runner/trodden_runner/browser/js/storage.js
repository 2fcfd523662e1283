// Ends a page in place, and replaces what the tab has stored for its origin. Going to a blank page would cost as much
// as loading a real one.
({ origin, local, session }) => {
  if (self.origin !== origin) return false;
  const key = Symbol.for("trodden.storage");
  if (!self[key]) {
    window.stop();
    document.open(); // drops the page's elements and frames, and all its listeners, such as one that saves a draft
    document.close();
    for (let id = setTimeout(() => {}); id > 0; id--) clearTimeout(id);
    // Or the next URL might differ only in its fragment, and so load nothing.
    history.replaceState(null, "", `/${Math.random()}`);
    self[key] = { stores: [localStorage, sessionStorage], set: Storage.prototype.setItem };
    // A socket or a worker can still call the page's code, which must not store or send anything.
    const inert = { get: () => undefined, set: () => {}, configurable: true };
    for (const name of ["localStorage", "sessionStorage", "indexedDB", "cookieStore", "fetch", "XMLHttpRequest"])
      Object.defineProperty(self, name, inert);
    Object.defineProperty(document, "cookie", inert);
    Storage.prototype.setItem = () => {};
  }
  const { stores, set } = self[key];
  window.name = "";
  [local, session].forEach((items, place) => {
    stores[place].clear();
    for (const [name, value] of items) set.call(stores[place], name, value);
  });
  return true;
}
