// Builds elements. Text from a game only ever becomes a text node or an attribute's value.

const SVG_TAGS = new Set(["svg", "line", "polyline", "circle", "text"]);
const byId = (id) => document.getElementById(id);
const own = (object, key) => (Object.hasOwn(object ?? {}, key) ? object[key] : undefined);

function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "style") Object.entries(value).forEach(([property, setting]) => node.style.setProperty(property, setting));
    else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value);
  }
  fill(node, ...children);
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

// "(mark 1 (at 2))" gives ["mark", "1", "(at 2)"].
function parts(term) {
  if (!term.startsWith("(")) return [term];
  const found = [""];
  let depth = 0;
  for (const letter of term.slice(1, -1)) {
    depth += (letter === "(") - (letter === ")");
    if (letter === " " && depth === 0) found.push("");
    else found[found.length - 1] += letter;
  }
  return found;
}
