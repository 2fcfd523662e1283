// Makes a page send its commit differently. The change is made inside the page, so it shows in the request that
// leaves the browser. `edit` gets the write: its method, its url and its fields. `hidden` are new hidden fields.
(commit, edit, hidden) => {
  const isCommit = (method, url) => commit.test(`${method.toUpperCase()} ${new URL(url, location).pathname}`);
  const isCommitForm = (form) => isCommit(form.getAttribute("method") || "GET", form.getAttribute("action") || "");

  addEventListener("DOMContentLoaded", () => {
    for (const form of [...document.forms].filter(isCommitForm))
      for (const [name, value] of Object.entries(hidden))
        form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  });

  addEventListener("formdata", ({ target, formData }) => {
    if (!isCommitForm(target)) return;
    const lists = [...new Set(formData.keys())].map((name) => [name, formData.getAll(name)]);
    const write = { fields: Object.fromEntries(lists.map(([name, all]) => [name, all.length > 1 ? all : all[0]])) };
    edit(write);
    for (const [name] of lists) formData.delete(name);
    for (const [name, value] of Object.entries(write.fields)) for (const one of [value].flat()) formData.append(name, one);
  }, true);

  const edited = (method, url, body) => {
    if (!isCommit(method, url)) return { method, url, body };
    const write = { method, url: String(url), fields: body ? { ...JSON.parse(body), ...hidden } : {} };
    edit(write);
    return { ...write, body: body && JSON.stringify(write.fields) };
  };

  const fetch = window.fetch;
  window.fetch = (url, options = {}) => {
    if (url instanceof Request) return fetch(url, options);
    const write = edited(options.method || "GET", url, options.body);
    return fetch(write.url, { ...options, method: write.method, body: write.body });
  };

  const { open, send } = XMLHttpRequest.prototype, opened = new WeakMap();
  XMLHttpRequest.prototype.open = function (method, url, ...rest) {
    opened.set(this, [method, url]);
    const write = edited(method, url);
    return open.call(this, write.method, write.url, ...rest);
  };
  XMLHttpRequest.prototype.send = function (body) {
    return send.call(this, edited(...opened.get(this), body).body);
  };
}
