// Prepares a page for an action whose effects must all stay in the browser.

api.isolate = (hasTracers) => {
  // A tracer value need not suit its field's pattern.
  if (hasTracers) allElements().forEach((element) => element.localName === "form" && (element.noValidate = true));
  // The guard sees a socket's messages, but not the handshake, whose address can carry data too.
  globalThis.WebSocket = new Proxy(WebSocket, {
    construct() {
      throw new TypeError("Trodden does not let a rehearsal open a connection.");
    },
  });
};

api.sessionStorage = () => stringify({ ...sessionStorage });

// Differs whenever the page may have stored something, such as a request to send later.
api.storageMark = async () => {
  const hasDatabase = (await indexedDB.databases()).length > 0;
  return hasDatabase ? `${Math.random()}` : stringify([{ ...localStorage }, { ...sessionStorage }]);
};
