// Changes one control on every page that has it, as a new release of the site would.
(mutate, { path, tag, words, ...change }) => {
  let done = false;
  const attempt = () => {
    const element = document.evaluate(path, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
    if (done || element?.localName !== tag) return;
    done = true;
    mutate({ element, ref: "changed", words, ...change });
  };
  for (const moment of ["DOMContentLoaded", "pageshow"]) addEventListener(moment, attempt);
}
