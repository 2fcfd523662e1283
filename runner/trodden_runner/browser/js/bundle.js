(() => {
  const key = Symbol.for("trodden");
  if (globalThis[key]) return;
  const api = {};
  Object.defineProperty(globalThis, key, { value: api });
  /* parts */
})();
