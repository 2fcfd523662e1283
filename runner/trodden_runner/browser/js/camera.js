// Reports what text is where while a screenshot is taken. It is never given a secret, nor told which text was one,
// since a page could test guesses against that.
(() => {
  const key = Symbol.for("trodden.camera");
  if (globalThis[key]) return;

  const FIRST_PAINT_MS = 1000; // until a new page paints, Chromium may still show the one before
  const FRAME_MS = 100; // a frame that is out of sight gets no animation frames
  const LONGEST_MS = 10000; // ends an exposure that is never closed
  const SECRET = "[type=password], [autocomplete~=one-time-code], [autocomplete$=-password]";
  const concealed = new WeakSet();
  const places = new Set(); // positions of concealed fields, since some forms replace them at each key
  const closedRoots = new WeakMap();
  let exposure = null;

  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    closedRoots.set(this, root);
    return root;
  };

  // A password that is shown is still a password.
  new MutationObserver((records) => {
    for (const { target, oldValue } of records) if (oldValue === "password") concealed.add(target);
  }).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

  const placeOf = ({ x, y, width, height }) => [x + scrollX, y + scrollY, width, height].map(Math.round).join();
  const inSight = (box) => box.width > 0 && box.bottom > 0 && box.top < innerHeight;

  function sample() {
    const pieces = [];
    const range = document.createRange();
    const add = (text, { left, top, right, bottom }, kind = "text") =>
      pieces.push([text.toWellFormed(), [left, top, right, bottom], kind]);

    function addText(node, block) {
      range.selectNodeContents(node);
      const { left, top, right, bottom, width } = range.getBoundingClientRect();
      // Use the width of its block, so that a cover does not reveal the secret's length.
      const box = { left: Math.min(left, block.left), top, right: Math.max(right, block.right), bottom };
      if (width) add(node.data, box);
    }

    function addGenerated(element, box, pseudo) {
      const { content } = getComputedStyle(element, pseudo);
      if (content.includes('"')) add(content.replace(/^"|"$/g, "").replace(/\\(.)/g, "$1"), box);
    }

    function walk(element, block) {
      const { display } = getComputedStyle(element);
      if (display === "none") return;
      const box = element.getBoundingClientRect();
      const field = element.matches("input, textarea");
      if (field && (element.matches(SECRET) || places.has(placeOf(box)))) concealed.add(element);
      const value = field ? element.value || element.placeholder : "";
      if (concealed.has(element)) return add(element.value ?? "", box, "secret");
      if (field) return add(value, box);
      if (element.localName === "embed") return add("", box, "secret"); // a PDF, whose text cannot be read
      if (element.localName === "select") return add(element.textContent, box);
      if (element.localName === "img" && !element.naturalWidth) return add(element.alt, box);
      const own = display.startsWith("inline") || display === "contents" ? block : box;
      if (inSight(box)) addGenerated(element, box, "::before");
      const root = element.shadowRoot ?? closedRoots.get(element);
      if (root) exposure.observer.observe(root, CHANGES);
      for (const child of [...(root?.childNodes ?? []), ...element.childNodes]) {
        if (child.nodeType === Node.ELEMENT_NODE) walk(child, own);
        else if (child.nodeType === Node.TEXT_NODE && child.data.trim()) addText(child, own);
      }
      if (inSight(box)) addGenerated(element, box, "::after");
    }

    const root = document.documentElement;
    if (root) walk(root, root.getBoundingClientRect());
    // A view transition shows a picture of text that is gone.
    if (document.activeViewTransition) exposure.spoiled = true;
    exposure.samples.add(JSON.stringify(pieces));
  }

  const CHANGES = { subtree: true, childList: true, characterData: true, characterDataOldValue: true };
  const nextFrame = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, FRAME_MS)));

  // Samples every animation frame that the screenshot could show, and keeps any text that disappears between two.
  async function open() {
    exposure?.observer.disconnect();
    const gone = [];
    const observer = new MutationObserver((records) => {
      for (const { oldValue, removedNodes } of records) {
        gone.push(oldValue ?? "", ...[...removedNodes].map((node) => node.textContent ?? ""));
      }
    });
    observer.observe(document, CHANGES);
    const spoiled = !performance.getEntriesByType("paint").length && performance.now() < FIRST_PAINT_MS;
    const mine = (exposure = { samples: new Set(), gone, observer, spoiled });
    const end = performance.now() + LONGEST_MS;
    (function again() {
      if (exposure !== mine) return;
      if (performance.now() > end) return close();
      sample();
      requestAnimationFrame(again);
    })();
    await nextFrame();
    await nextFrame();
  }

  function close() {
    if (!exposure) return null;
    sample();
    const { samples, gone, observer, spoiled } = exposure;
    observer.disconnect();
    exposure = null;
    if (spoiled) return null;
    const rest = JSON.stringify({ gone: gone.join("").toWellFormed(), size: [innerWidth, innerHeight] });
    return `{"samples": [${[...samples]}], ${rest.slice(1)}`;
  }

  function conceal(element) {
    concealed.add(element);
    places.add(placeOf(element.getBoundingClientRect()));
  }

  Object.defineProperty(globalThis, key, { value: { open, close, conceal } });
})();
