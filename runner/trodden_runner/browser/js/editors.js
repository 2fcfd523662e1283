// Editors that keep their own copy of the text. They all take a paste and answer a copy.

// A code editor draws the text itself, and takes the keys through a field that nobody sees.
function isHiddenInput(element) {
  if (element.editContext) return true;
  if (element.localName !== "textarea" || sightOf(element) === "hidden") return false;
  return sightOf(element) === "faint" || styleOf(element).color === "rgba(0, 0, 0, 0)";
}

// The event has data of its own, so the user's clipboard is not touched. Returns null if no script took it.
function sendClipboardEvent(element, type, text) {
  const clipboardData = new DataTransfer();
  if (text !== undefined) clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return element.dispatchEvent(event) ? null : clipboardData.getData("text/plain");
}

api.paste = (ref, text) => sendClipboardEvent(api.element(ref), "paste", text) !== null;

// Some editors put the selected text into their hidden field, and leave the copying to the browser.
api.copy = (ref) => (sendClipboardEvent(api.element(ref), "copy") ?? valueOf(api.element(ref))).toWellFormed();
