// Finds what keeps a person from an element: overlays in front of it, and closed containers around it.

function hitAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

// The outermost floating box around an element.
const layerOf = memo((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return null;
  const floats = element.matches(DIALOGS) || styleOf(element).position === "fixed";
  return layerOf(parent) ?? (floats ? element : null);
});

// Returns what a click on the element would hit instead: null if nothing, undefined if it is out of view.
function coverOf(element) {
  const rect = element.getClientRects()[0] ?? element.getBoundingClientRect();
  const [x, y] = [rect.left + rect.width / 2, rect.top + rect.height / 2];
  const hit = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? hitAt(x, y) : null;
  if (!hit) return undefined;
  // A hit test attributes text that is slotted into a control to the shadow host around it.
  const slotted = hit === element.getRootNode().host && element.querySelector("slot");
  return slotted || within(hit, element) || closest(hit, "label")?.control === element ? null : hit;
}

// Returns what a person clicks to use the element.
function aimOf(element) {
  const box = listBoxOf(element);
  if (!box) return handleOf(element);
  // While its dialog is still moving into place, a hit test says nothing.
  const isMoving = document.getAnimations().some((one) => one.playState === "running" && one.effect?.target?.contains(box));
  return isMoving || sightOf(element) === "hidden" || box.contains(coverOf(element) ?? null) ? box : handleOf(element);
}

// A wrapper may be much larger than the label inside it that listens for clicks. A click on the label reaches both.
function labelAside(wrapper) {
  if (wrapper.matches("a[href], button, input, summary")) return null;
  let label = wrapper;
  while (label.childElementCount === 1 && !hasOwnText(label)) label = label.firstElementChild;
  if (label === wrapper || sightOf(label) !== "shown") return null;
  const [outer, inner] = [rectOf(wrapper), rectOf(label)];
  const [x, y] = [outer.left + outer.width / 2, outer.top + outer.height / 2];
  return x < inner.left || x > inner.right || y < inner.top || y > inner.bottom ? label : null;
}

// Returns the middle of that label, from the wrapper's corner.
api.labelPosition = (ref) => {
  forget();
  const wrapper = api.element(ref);
  const [outer, inner] = [rectOf(wrapper), rectOf(labelAside(wrapper) ?? wrapper)];
  const [x, y] = [inner.left + inner.width / 2 - outer.left, inner.top + inner.height / 2 - outer.top];
  return x > 0 && y > 0 && x < outer.width && y < outer.height ? { x: x - wrapper.clientLeft, y: y - wrapper.clientTop } : null;
};

// A field's calendar or list of suggestions, which leaves the rest of the page usable.
function isPopUp(layer) {
  const { width, height } = rectOf(layer);
  const isModal = layer.matches("[aria-modal=true], dialog:modal") || styleOf(layer).position !== "absolute";
  return !isModal && width * height < (innerWidth * innerHeight) / 2;
}

// A press on the page's background closes a pop-up. No element gets it, so it can do nothing else.
api.pressOutside = () => {
  focused()?.blur();
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    document.body.dispatchEvent(new PointerEvent(type, { bubbles: true, view: window }));
  }
};

// Scrolls to the element as a person would, and tells whether it can then be clicked.
api.reach = (ref) => api.reachElement(api.element(ref));
api.reachElement = (target) => {
  forget();
  const element = aimOf(target);
  let cover;
  for (const block of ["nearest", "center", "start", "end"]) {
    element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    if ((cover = coverOf(element)) === null) return { clear: true, layer: 0, floats: false };
  }
  if (!cover) return { clear: element.getBoundingClientRect().height > innerHeight, layer: 0, floats: false };
  const modal = document.querySelector("dialog:modal");
  const floating = (node) => node.matches(DIALOGS) || /fixed|sticky|absolute/.test(styleOf(node).position);
  const layer = (modal && !within(element, modal) && modal) || closest(cover, floating);
  const foreign = Boolean(layer) && !within(element, layer);
  const bar = foreign && !closest(layer, DIALOGS) && rectOf(layerOf(layer) ?? layer).height < innerHeight / 4;
  return { clear: false, layer: foreign ? refOf(layerOf(layer) ?? layer) : 0, floats: foreign, bar, pop_up: foreign && isPopUp(layer) };
};

// Returns the controls that may open whatever hides the element, outermost first, then the boxes to hover over.
api.openers = (ref) => {
  forget();
  const closed = [];
  let node = api.element(ref);
  for (; node && sightOf(node) !== "shown"; node = parentOf(node)) closed.unshift(node);
  if (!node || !closed.length) return stringify({ click: [], near: [], hover: [] });
  const root = node.getRootNode();
  const click = [];
  if (node.matches("details")) click.push(node.querySelector("summary"));
  for (const box of [node, ...closed]) {
    const id = CSS.escape(attr(box, "id"));
    const pointers = ["aria-controls~", "aria-owns~", "popovertarget", "commandfor"].map((name) => `[${name}="${id}"]`);
    const anchors = ["href", "data-target", "data-bs-target"].map((name) => `[${name}="#${id}"]`);
    if (id) click.push(...root.querySelectorAll([...pointers, ...anchors].join(", ")));
    if (box !== node) click.push(...referenced(box, "aria-labelledby"));
  }
  // If the markup names no toggle, there is usually one just before the thing that it opens.
  const near = [];
  for (let box = closed[0], levels = 3; box && box !== document.body && levels-- > 0; box = parentOf(box)) {
    for (const side of [box.previousElementSibling, box.previousElementSibling?.previousElementSibling, box.nextElementSibling]) {
      if (side) near.push(...[side, ...side.querySelectorAll("*")].slice(0, 40).filter(isControl).reverse());
    }
  }
  const shown = (elements) => [...new Set(elements)].filter((element) => element && sightOf(element) === "shown");
  const hover = node.matches("body, main, form") ? [] : [node];
  return stringify({
    click: shown(click).filter(isControl).map(describe),
    near: shown(near).slice(0, 6).map(describe),
    hover: hover.map(describe),
  });
};
