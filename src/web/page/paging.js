/* Long lists, a page at a time. The address has a parameter named after the list for each step forward, with that
 * step's cursor: the API only goes forward, and this is the way back. */
import {addressWith, here} from "./address.js";
import {get} from "./api.js";
import {element} from "./dom.js";
import {number} from "./format.js";

const PAGE_SIZE = 25;
const MOST_REQUESTS = 4; // for one page

/** @param {string} name */
const cursorsOf = name => here().parameters.getAll(name);

/**
 * A busy server cuts an answer short. Asking for the rest keeps the page's length from changing with each update.
 * @param {string} name of the list @param {string} route @param {Parameters<typeof get>[1]} filters
 */
export async function getPage(name, route, filters) {
  /** @type {List<any>} */
  let list = await get(route, {...filters, limit: PAGE_SIZE, cursor: cursorsOf(name).at(-1)});
  for (let asked = 1; asked < MOST_REQUESTS && list.next !== null && list.items.length < PAGE_SIZE; asked++) {
    const rest = await get(route, {...filters, limit: PAGE_SIZE - list.items.length, cursor: list.next});
    list = {...rest, items: [...list.items, ...rest.items]};
  }
  return list;
}

/**
 * The same for a list that the API gives whole.
 * @template Item
 * @param {string} name @param {Item[]} all @param {number} size
 * @returns {List<Item>}
 */
export function cutPage(name, all, size) {
  const end = (cursorsOf(name).length + 1) * size;
  return {items: all.slice(end - size, end), next: end < all.length ? String(end) : null, total: all.length};
}

/**
 * A step that cannot be taken stays a link, to this page, so that it does not drop the keyboard's focus.
 * @param {string} name @param {List<unknown>} list
 */
export function pager(name, list) {
  const cursors = cursorsOf(name);
  /** @param {string} label @param {string[]} target */
  const step = (label, target) => element("a", {
    "href": addressWith({[name]: target}),
    "aria-disabled": target.length === cursors.length ? "true" : undefined,
  }, label);
  const total = list.total === null ? "" : ` · ${number(list.total)} in all`;
  return (cursors.length > 0 || list.next !== null) && element("nav.pager", {"aria-label": `Pages of ${name}`},
    element("span", {}, `Page ${cursors.length + 1}${total}`),
    step("First", []),
    step("Previous", cursors.slice(0, -1)),
    step("Next", list.next === null ? cursors : [...cursors, list.next]));
}
