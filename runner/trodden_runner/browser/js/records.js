// Reads other pages of the site without showing them, to see what its existing records hold. No script of theirs runs.

async function pageAt(url) {
  const reply = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(5000) }).catch(() => null);
  const isPage = reply?.ok && /html/.test(reply.headers.get("content-type") ?? "");
  return new DOMParser().parseFromString(isPage ? await reply.text().catch(() => "") : "", "text/html");
}

// Returns the address of each link in a row of the page at `url`, or of this page.
api.rowLinks = async (url) => {
  const links = [...(url ? await pageAt(url) : document).querySelectorAll(":is(tr, li, article, [role=row]) a[href]")];
  return links.slice(0, 2000).map((link) => URL.parse(attr(link, "href"), url || document.baseURI)?.href ?? "");
};

// Returns the option that the list or the radio buttons of that name have on the page, or null if it has none.
api.choiceAt = async (url, name) => {
  const named = [...(await pageAt(url)).getElementsByName(name)];
  return named.find((one) => one.matches("select, [type=radio][checked]"))?.value ?? null;
};

// Returns each cell of the tables on the page at `url`, with its column's header.
api.cellsAt = async (url) => [...(await pageAt(url)).querySelectorAll("table")].flatMap(({ rows: [top, ...rows] }) =>
  rows.flatMap((row) => [...row.cells].map((cell) => [top.cells[cell.cellIndex], cell].map((one) => tidy(one?.textContent ?? ""))))).slice(0, 20000);
