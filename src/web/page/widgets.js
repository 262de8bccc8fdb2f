/* The pieces that every page is made of. */
import {addressOf, addressWith, parameter} from "./address.js";
import {element} from "./dom.js";
import {capitalised, clipped, shortName} from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{title: string, content: Child[], footnote?: string}} Page */

/**
 * The kind is the cells' classes in style.css: "number", "text" that may wrap, "bar", and "minor" for a column that a
 * narrow screen does without.
 * @template Item
 * @typedef {[heading: string, cell: (item: Item) => Child | Child[], kind?: string]} Column
 */

const LONGEST_LINK = 80;

/** @type {Record<string, string>} */
const TONES = {running: "running", busy: "running", waiting: "waiting", suspended: "waiting", draining: "waiting",
               held: "held", failed: "held", succeeded: "done"};

/** @param {string} state */
export const badge = state => element(`span.badge.${TONES[state] ?? "plain"}`, {}, capitalised(state));

/** @param {string} colour */
export const swatch = colour => element("span.swatch", {"data-colour": colour});

/** @param {...Child} text */
export const note = (...text) => element("p.muted", {}, ...text);

/** @param {string} text */
export const code = text => element("code", {}, text);

/** @param {string} href @param {string} text */
export const link = (href, text) => element("a", {href}, clipped(text, LONGEST_LINK));

/** @param {string} user */
export const userLink = user => element("a", {href: addressOf("users", user), title: user}, shortName(user));

/** @param {string} id */
export const jobLink = id => link(addressOf("jobs", id), id);

/** @param {string} title @param {Child[]} subtitle @param {string} [state] */
export const heading = (title, subtitle = [], state) => element("header.heading", {},
  element("h1", {}, title), state && badge(state), subtitle.length > 0 && element("p", {}, subtitle));

/** @param {string} title @param {Child} aside stands opposite the title @param {...(Child | Child[])} content */
export const card = (title, aside, ...content) =>
  element("section.card", {"data-key": title}, element("header", {}, element("h2", {}, title), aside), ...content);

/** @param {...Child} cards */
export const columns = (...cards) => element("div.columns", {}, cards);

/** @param {([name: string, value: string, unit?: string] | false)[]} entries */
export const figures = entries => element("dl.figures", {}, entries.map(entry => entry && element("div", {},
  element("dt", {}, entry[0]), element("dd", {}, entry[1], " ", entry[2] && element("small", {}, entry[2])))));

/** @param {[string, Child][]} entries those without a value are left out */
export const facts = entries => element("dl.facts", {}, entries.filter(([, value]) => value).flatMap(([name, value]) =>
  [element("dt", {"data-key": name}, name), element("dd", {"data-key": name}, value)]));

/**
 * A table too wide for the screen scrolls by itself, so the keyboard must be able to reach it.
 * @template Item
 * @param {string} label @param {Item[]} items @param {(item: Item) => string | number} keyOf
 * @param {(Column<Item> | false)[]} wanted
 */
export function table(label, items, keyOf, wanted) {
  const shown = wanted.flatMap(column => column ? [column] : []);
  const headings = shown.map(([title, , kind]) =>
    element("th", {scope: "col", class: kind}, kind?.includes("bar") ? element("span.unseen", {}, title) : title));
  const rows = items.map(item => element("tr", {"data-key": keyOf(item)},
    shown.map(([, cell, kind]) => element("td", {class: kind}, cell(item)))));
  return element("div.scroller", {"role": "group", "aria-label": label, "tabindex": 0},
    element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows)));
}

/**
 * Links that set one parameter of the address. The first is what holds without it.
 * @param {string} name @param {[value: string, label: string][]} options
 * @param {string} [list] goes back to its first page
 */
export function choices(name, options, list) {
  const chosen = parameter(name) ?? options[0][0];
  return element("nav.choices", {"aria-label": capitalised(name)}, options.map(([value, label], index) => element("a", {
    "href": addressWith({[name]: index ? [value] : [], ...list && {[list]: []}}),
    "aria-current": value === chosen ? "true" : undefined,
  }, label)));
}
