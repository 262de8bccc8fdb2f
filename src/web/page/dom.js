/* Builds elements, and brings a page up to date in place. Every string becomes a text node or an attribute's value, so
 * nothing that a user wrote is ever read as markup. */

/** @typedef {Node | string | false | null | undefined} Child All but nodes and strings are left out. */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @param {string} name a tag, then any classes: "td.number"
 * @param {Attributes} attributes "data-key" tells an element from its siblings when they change places
 * @param {...(Child | Child[])} children
 */
export function element(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length)
    made.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined)
      made.setAttribute(key, String(value));
  }
  for (const child of children.flat()) {
    if (child)
      made.append(child);
  }
  return made;
}

/** @param {string} id of an element of index.html */
export const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Node} node */
const identity = node => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key ?? "" : ""}`;

/**
 * Moving a node would take the focus or the selection out of it.
 * @param {Node} node
 */
const inUse = node => node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);

/** @param {Element} shown @param {Element} wanted */
function patchAttributes(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name))
      shown.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) {
    if (shown.getAttribute(name) !== value)
      shown.setAttribute(name, value);
  }
}

/** @param {Node} shown @param {Node} wanted */
function patchNode(shown, wanted) {
  if (shown instanceof Element && wanted instanceof Element) {
    patchAttributes(shown, wanted);
    patch(shown, [...wanted.childNodes]);
  } else if (shown.nodeValue !== wanted.nodeValue) {
    shown.nodeValue = wanted.nodeValue;
  }
}

/**
 * The node to show for each of those wanted: the like one that `parent` has, patched, or else the new one.
 * @param {Element} parent @param {Node[]} wanted
 */
function reuse(parent, wanted) {
  /** @type {Map<string, Node[]>} */
  const spare = new Map();
  for (const node of parent.childNodes)
    spare.set(identity(node), [...spare.get(identity(node)) ?? [], node]);
  return wanted.map(node => {
    const like = spare.get(identity(node))?.shift();
    if (like)
      patchNode(like, node);
    return like ?? node;
  });
}

/**
 * Gives `parent` these children, touching only what differs, so that focus, selection and scrolling stay as they are.
 * @param {Element} parent @param {Node[]} wanted
 */
export function patch(parent, wanted) {
  const nodes = reuse(parent, wanted);
  [...parent.childNodes].filter(node => !nodes.includes(node)).forEach(node => node.remove());
  nodes.forEach((node, index) => {
    while (node.parentNode === parent && inUse(node) && parent.childNodes[index] !== node)
      parent.append(parent.childNodes[index]);
    if (parent.childNodes[index] !== node)
      parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}
