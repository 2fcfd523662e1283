(install, settings) => {
  // In the user's own Chrome this runs in their tabs too, which are let go before they have sent anything.
  let isOurs = Promise.resolve(true);
  const send = (text) => globalThis[settings.binding](text);
  const release = install(async (text) => !(await isOurs) || send(text), settings);
  if (!settings.attached) return;
  isOurs = new Promise((resolve) => {
    setTimeout(() => resolve(false), settings.goneSeconds * 1000);
    Promise.resolve().then(() => send("")).then(resolve, () => {});
  });
  isOurs.then((ours) => ours || release());
}
