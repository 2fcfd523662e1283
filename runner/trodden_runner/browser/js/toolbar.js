// The teaching toolbar, with buttons to read, check, leave a step to the person, and finish.

const TOOLS = [
  ["value", "Read a value", "Click the text to keep as an output"],
  ["list", "Read a list or table", "Click any item of the list or table"],
  ["check", "Check text", "Click the text that must be on the page"],
  ["leave", "Leave to me", "Click the final button: it will not be pressed"],
  ["finish", "", ""],
];
const TOOLBAR_STYLE = `
  div { display: flex; gap: 4px; align-items: center; padding: 6px 8px; border-radius: 10px; color: #f1f3f5;
    background: #212529; font: 13px system-ui, sans-serif; box-shadow: 0 4px 16px #0005; white-space: nowrap }
  span { padding: 0 6px; cursor: pointer } span::before { content: "●"; margin-right: 6px; color: #ff6b6b }
  button { all: unset; padding: 5px 9px; border-radius: 6px; cursor: pointer } button:hover { background: #495057 }
  button[aria-pressed=true] { background: #e8590c } button:last-child { background: #2b8a3e }`;

function showToolbar(use, finish) {
  const host = document.createElement("trodden-toolbar");
  const place = (edge) => (host.style.cssText = `all: initial; position: fixed; ${edge}: 10px; right: 10px`);
  host.popover = "manual";
  place("bottom");
  // A closed shadow root, so that neither the page nor a snapshot sees the buttons.
  const root = host.attachShadow({ mode: "closed" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(TOOLBAR_STYLE);
  root.adoptedStyleSheets = [sheet];
  const bar = root.appendChild(document.createElement("div"));
  const status = Object.assign(document.createElement("span"), { textContent: "Recording", title: "Click to move this bar" });
  status.onclick = () => place(host.style.bottom === "10px" ? "top" : "bottom");
  bar.append(status);
  const buttons = new Map();
  for (const [tool, label, hint] of TOOLS) {
    const button = bar.appendChild(Object.assign(document.createElement("button"), { textContent: label || finish }));
    buttons.set(tool, button);
    button.onmousedown = (event) => event.preventDefault(); // the page keeps the focus, and its menus stay open
    button.onclick = async (event) => {
      if (!event.isTrusted) return;
      if (button.ariaPressed === "true") return stopPointing();
      const used = use(tool);
      await Promise.resolve();
      [button.ariaPressed, status.textContent] = ["true", hint || "Finishing"];
      const said = await used;
      button.ariaPressed = "false";
      if (!pointing && tool !== "finish") status.textContent = said ?? "Recording";
    };
  }
  document.documentElement.append(host);
  host.showPopover();
  api.toolAt = (tool) => buttons.get(tool).getBoundingClientRect().toJSON();
}
