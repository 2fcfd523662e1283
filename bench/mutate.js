// Changes one control of a page, and leaves `undoMutation` to change it back.
({ ref, kind, words, coin, element = globalThis[Symbol.for("trodden")].element(ref) }) => {
  const undo = [];
  globalThis.undoMutation = () => undo.reverse().forEach((step) => step());
  const set = (node, name, value) => {
    const was = node.getAttribute(name);
    undo.push(() => (was === null ? node.removeAttribute(name) : node.setAttribute(name, was)));
    node.setAttribute(name, value);
  };
  const lift = (node) => {
    const [parent, next] = [node.parentNode, node.nextSibling];
    undo.push(() => parent.insertBefore(node, next));
    return node;
  };
  const add = (node) => (undo.push(() => node.remove()), node);
  const label = element.labels?.[0];

  if (kind === "rename") {
    const worded = label ?? element;
    for (const node of new Set([element, worded])) {
      for (const name of ["aria-label", "title", "placeholder"]) if (node.hasAttribute(name)) set(node, name, words);
    }
    if (element.hasAttribute("aria-labelledby")) set(element, "aria-labelledby", "");
    set(element, "aria-label", words);
    if (element.matches("input[type=submit]")) set(element, "value", words);
    const walker = document.createTreeWalker(worded, NodeFilter.SHOW_TEXT);
    for (let text = words; walker.nextNode(); ) {
      const node = walker.currentNode;
      const was = node.data;
      if (!was.trim() || node.parentElement.closest("select, textarea")) continue;
      undo.push(() => (node.data = was));
      [node.data, text] = [text, ""];
    }
  } else if (kind === "wrap") {
    const wrapper = add(document.createElement(coin ? "span" : "div"));
    element.before(wrapper);
    wrapper.append(lift(element));
  } else if (kind === "restyle") {
    set(element, "class", `${attribute("class")} c-${words.length}x`);
    set(element, "style", `${attribute("style")}; margin-left: 23px; font-size: 17px`);
    if (element.id && coin) {
      if (label?.htmlFor) set(label, "for", `x${ref.slice(0, 6)}`);
      set(element, "id", `x${ref.slice(0, 6)}`);
    }
  } else if (kind === "reorder") {
    // The block that holds the control and its label changes places with its like.
    let block = element;
    const hasLike = (node) => [...node.parentElement.children].some((other) => other !== node && other.localName === node.localName);
    while (block.parentElement !== document.body && ((label && !block.contains(label)) || block.matches("td, th") || !hasLike(block))) block = block.parentElement;
    const other = [...block.parentElement.children].findLast((one) => one !== block && one.localName === block.localName);
    if (!other) return false;
    lift(block);
    block.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? other.after(block) : other.before(block);
  } else if (kind === "duplicate") {
    // A look-alike, which leads or sends somewhere else.
    const twin = add(element.cloneNode(true));
    twin.removeAttribute("id");
    if (twin.matches("a[href]")) twin.href = "/elsewhere/";
    else if (twin.form !== undefined && element.form) twin.name = "elsewhere";
    else return false;
    if (element.type === "submit") twin.formAction = "/elsewhere/";
    if (label) twin.ariaLabel = label.innerText;
    // Before it in its own label, the twin would take the label away, which is another mutation.
    coin && !label?.contains(element) ? element.before(twin) : element.after(twin);
  } else {
    lift(element).remove();
  }
  return true;

  function attribute(name) {
    return element.getAttribute(name) ?? "";
  }
}
