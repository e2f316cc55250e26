// Builds elements. Text from a game only ever becomes a text node or an attribute's value.

const SVG_TAGS = new Set(["svg", "line", "polyline", "circle", "text", "path"]);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * A field that is the object's own, since a role may be called __proto__.
 * @template Value
 * @param {Record<string, Value> | null | undefined} object
 * @param {string} key
 */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/**
 * @param {Element} node
 * @param {Content[]} children
 */
export function fill(node, ...children) {
  const flat = /** @type {unknown[]} */ (children).flat(Number.POSITIVE_INFINITY);
  node.replaceChildren(.../** @type {(Node | string)[]} */ (flat.filter((child) => child || child === 0)));
}

/**
 * `name` is a tag with its classes, such as "div.row". An attribute that is undefined is left out.
 * @param {string} name
 * @param {Record<string, any>} attributes
 * @param {Content[]} children
 */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key !== "style") node.setAttribute(key, value);
    else for (const [property, setting] of Object.entries(value)) node.style.setProperty(property, setting);
  }
  fill(node, ...children);
  return node;
}

/**
 * Shows a part of the page only while it has something to show.
 * @param {string} id
 * @param {Content[]} children
 */
export function show(id, ...children) {
  fill(byId(id), ...children);
  byId(id).hidden = !byId(id).hasChildNodes();
}

/**
 * Changes a live region only if its words change, so that a screen reader says them once.
 * @param {string} id
 * @param {string} text
 */
export function announce(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Throws an Error with the server's reason unless it agrees.
 * @param {string} address
 * @param {object} body
 */
export async function post(address, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(address, request).catch(() => null);
  if (!reply?.ok) throw new Error(reply ? await reply.text() : "the server is gone");
  return reply;
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** The secret is in a cookie by now. In the address bar it would be copied and shared by mistake. */
export function hideToken() {
  if (new URLSearchParams(location.search).has("token"))
    history.replaceState(null, "", location.pathname + location.hash);
}
