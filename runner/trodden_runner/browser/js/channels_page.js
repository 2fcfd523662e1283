(install, settings, installInWorker) => {
  let isOurs = Promise.resolve(true);
  let released = false;
  const send = (text) => globalThis[settings.binding](text);
  const release = install(async (text) => !(await isOurs) || send(text), settings);

  // workers.py prepares a worker while its script is being fetched. A blob is not fetched, so it gets a preface.
  const blobs = new Map();
  const { createObjectURL, revokeObjectURL } = URL;
  URL.createObjectURL = new Proxy(createObjectURL, {
    apply(native, target, values) {
      const url = Reflect.apply(native, target, values);
      if (values[0] instanceof Blob) blobs.set(url, values[0]);
      return url;
    },
  });
  URL.revokeObjectURL = new Proxy(revokeObjectURL, {
    apply: (native, target, values) => (blobs.delete(values[0]), Reflect.apply(native, target, values)),
  });
  globalThis.Worker = new Proxy(Worker, {
    construct(native, [source, ...more], target) {
      if (released || !blobs.has(source)) return Reflect.construct(native, [source, ...more], target);
      const preface = `(${installInWorker})(${install}, ${JSON.stringify(settings)});\n`;
      const url = createObjectURL(new Blob([preface, blobs.get(source)], { type: "text/javascript" }));
      try {
        return Reflect.construct(native, [url, ...more], target);
      } finally {
        revokeObjectURL(url);
      }
    },
  });

  // In the user's own Chrome this runs in their tabs too, which are let go before they have sent anything.
  if (!settings.attached) return;
  isOurs = new Promise((resolve) => {
    setTimeout(() => resolve(false), settings.goneSeconds * 1000);
    Promise.resolve().then(() => send("")).then(resolve, () => {});
  });
  isOurs.then((ours) => ours || (released = release()));
}
