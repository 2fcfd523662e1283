// Follows what an action sets off in the page: its timers, its requests, and whether a click had any effect.

// Trodden's own timers are not the page's. This hides the wrapped function from all the other files.
const setTimeout = globalThis.setTimeout.bind(globalThis);

const PROMPT = 100; // milliseconds after an event in which a new timer counts as caused by it
const LONGEST_TIMER = 3000; // a later one hides a toast or ends a session; it is no debounce
const SHORTEST_TIMER = 10;

let lastEvent = null;
for (const type of ["input", "change", "keyup", "click", "scroll"]) {
  always(type, (event) => {
    const typed = type !== "click" && type !== "scroll" && event.composedPath()[0].matches?.(":read-write") === true;
    // A field scrolls its own text while it is typed into.
    if (type === "scroll" && lastEvent?.typed && performance.now() - lastEvent.at < PROMPT) return;
    lastEvent = { typed, at: performance.now(), depth: 0 };
  });
}

const timers = new Map(); // the cause of each timer that has not fired yet, by its id
let firing = null;

// A debounce may set its timer once more when it fires early. A longer chain is an animation or a poll.
function causeOfTimer(delay) {
  const cause = firing ?? (lastEvent && performance.now() - lastEvent.at < PROMPT ? lastEvent : null);
  const isShort = cause && delay >= SHORTEST_TIMER && performance.now() + delay - cause.at <= LONGEST_TIMER + PROMPT;
  return isShort && cause.depth < 2 ? { ...cause, depth: cause.depth + 1 } : null;
}

const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));

for (const name of ["setTimeout", "setInterval"]) {
  wrap(globalThis, name, (set, self, [handler, delay, ...rest]) => {
    const cause = typeof handler === "function" && causeOfTimer(Number(delay));
    if (!cause) return Reflect.apply(set, self, [handler, delay, ...rest]);
    const id = Reflect.apply(set, self, [function (...given) {
      firing = timers.delete(id) ? cause : null;
      try {
        return handler.apply(this, given);
      } finally {
        firing = null;
      }
    }, delay, ...rest]);
    timers.set(id, cause);
    return id;
  });
}
for (const name of ["clearTimeout", "clearInterval"]) {
  wrap(globalThis, name, (clear, self, given) => (timers.delete(given[0]), Reflect.apply(clear, self, given)));
}

// A list may load more rows a moment after its end has come into view.
globalThis.IntersectionObserver = new Proxy(IntersectionObserver, {
  construct(Observer, [callback, ...rest], kind) {
    const observed = function (entries, ...more) {
      firing = entries.some((one) => one.isIntersecting) ? { typed: false, at: performance.now(), depth: 0 } : null;
      try {
        return callback.call(this, entries, ...more);
      } finally {
        firing = null;
      }
    };
    return Reflect.construct(Observer, [typeof callback === "function" ? observed : callback, ...rest], kind);
  },
});

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Resolves once the timers that typing has set, or with `all` any action, have fired. True if there were any.
api.timersFired = async (all) => {
  const waiting = () => [...timers.values()].some(({ typed, at }) => (all || typed) && performance.now() - at < 2 * LONGEST_TIMER);
  await pause(0); // a framework may set its timer only when it has rendered
  if (!waiting()) return false;
  while (waiting()) await pause(20);
  await pause(40); // for the request that the last one made to be seen
  return true;
};

// DevTools does not report a request that the page has given up, so the page counts its own.
let inFlight = 0;
const landed = () => void inFlight--;
wrap(globalThis, "fetch", (fetch, self, given) => {
  inFlight++;
  return Reflect.apply(fetch, self, given).finally(landed);
});
wrap(XMLHttpRequest.prototype, "send", (send, request, given) => {
  request.addEventListener("loadend", landed, { once: true });
  inFlight++;
  return Reflect.apply(send, request, given);
});
api.isFetching = () => inFlight > 0;

// A page that is not hydrated yet looks ready, and ignores a click.
const REACTION = 300;
const YOUNG_PAGE = 30000;
let ignored = null;
const reactions = new MutationObserver((changes) => {
  const isClock = ({ type, addedNodes, removedNodes }) =>
    type === "childList" && [...addedNodes, ...removedNodes].every((node) => node.nodeType === Node.TEXT_NODE);
  if (changes.some((change) => !isClock(change) || ignored?.element.contains(change.target))) ignored = null;
  if (!ignored) reactions.disconnect();
});

always("pointerdown", (event) => {
  const element = event.composedPath()[0];
  const click = (ignored = performance.now() < YOUNG_PAGE ? { element, url: location.href, inFlight } : null);
  if (!click) return;
  for (const root of [document, element.getRootNode()]) reactions.observe(root, { subtree: true, childList: true, attributes: true });
  click.watched = pause(REACTION).then(() => {
    if (ignored !== click) return;
    reactions.disconnect();
    if (timers.size || inFlight > click.inFlight) ignored = null;
  });
});

// Returns the element of the last click, if that changed nothing and started nothing.
api.ignoredClick = async () => {
  await ignored?.watched;
  forget();
  return ignored?.element.isConnected && ignored.url === location.href ? stringify(describe(ignored.element)) : null;
};
