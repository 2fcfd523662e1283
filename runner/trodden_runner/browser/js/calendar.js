// Finds the calendars that a page shows, by what they all have: the numbers from 1 to at least 28, in order.

const SHORTEST_MONTH = 28;
const LONGEST_CAPTION = 400;
const ARROW_HINT = /prev|next|back|forward|left|right/i;

const dayNumber = (element) => (hasOwnText(element) && /^\s*\d\d?\s*$/.test(element.textContent) ? Number(element.textContent) : 0);

// A week's number may stand before a row of days, and may happen to be the next day's.
function monthFrom(cells, start) {
  const days = [];
  for (let index = start; index < cells.length; index++) {
    const [here, next] = [cells[index], cells[index + 1]].map((cell) => cell && dayNumber(cell));
    if (here === days.length + 1 && next !== here) days.push(cells[index]);
    else if (next !== days.length + 1) break;
  }
  return days;
}

// The box's text, with the chosen values of its lists and fields, and without its days.
function captionOf(box) {
  const texts = [];
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return void texts.push(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE || !isRendered(node) || node.matches("script, style")) return;
    if (node.matches("select, input")) texts.push(shownText(node));
    else if (!dayNumber(node)) childrenOf(node).forEach(visit);
  };
  visit(box);
  return tidy(texts.join(" "), LONGEST_CAPTION);
}

const marksOf = (element) => ["class", "aria-label", "title", "data-action", "data-handler", "name"].map((name) => attr(element, name)).join(" ");

function arrowsIn(box, firstDay) {
  const isArrow = (element) => {
    const [text, hinted] = [element.innerText ?? "", ARROW_HINT.test(marksOf(element))];
    if (sightOf(element) !== "shown" || element.matches(`${FIELDS}, :disabled`) || /\d/.test(text) || text.length > 20) return false;
    if (element.querySelector("button, a, [role=button]") || rectOf(element).width > rectOf(box).width / 3) return false;
    const isAbove = rectOf(element).bottom <= rectOf(firstDay).top + 2;
    return hinted || (isControl(element) && isAbove && !/\p{L}/u.test(textOf(element)) && !/clear|close|today/i.test(marksOf(element)));
  };
  const arrows = allElements(box).filter(isArrow);
  return arrows.filter((arrow) => !arrows.some((outer) => outer !== arrow && outer.contains(arrow)));
}

api.calendars = () => {
  forget();
  const cells = allElements().filter((element) => dayNumber(element) && !element.matches("option") && sightOf(element) === "shown");
  const months = new Map(); // by their last day
  cells.forEach((cell, index) => {
    const days = dayNumber(cell) === 1 ? monthFrom(cells, index) : [];
    // A month's days stand side by side. A list of minutes does not.
    if (days.length >= SHORTEST_MONTH && new Set(days.map((day) => Math.round(rectOf(day).top))).size < 10) months.set(days.at(-1), days);
  });
  return stringify([...months.values()].map((days) => {
    const boxes = [closest(days[0], (node) => within(days.at(-1), node))];
    while (boxes.length < 7 && parentOf(boxes.at(-1)) && !parentOf(boxes.at(-1)).matches("body, main, form")) boxes.push(parentOf(boxes.at(-1)));
    const own = [days[14], parentOf(days[14]), parentOf(parentOf(days[14]))];
    return {
      days: days.map((day) => `${documentId}:${refOf(day)}`),
      label: own.flatMap((node) => ["data-date", "datetime", "aria-label", "title"].map((name) => attr(node, name))).join(" | "),
      boxes: boxes.map((box) => ({
        ref: refOf(box),
        caption: captionOf(box),
        arrows: arrowsIn(box, days[0]).map((arrow) => ({ ...describe(arrow), label: tidy(`${marksOf(arrow)} ${arrow.innerText ?? ""}`) })),
        years: allElements(box).filter((one) => one.matches("select, input") && /^\d{4}$/.test(shownText(one))).map(describe),
      })),
    };
  }));
};
