/* Shows the page that the address names, and keeps it up to date while the tab can be seen. */
import {addressOf, here} from "./address.js";
import {Away, Refusal, get, keepToken} from "./api.js";
import {batchPage, batchesPage, dagPage} from "./batches.js";
import {startCharts} from "./charts.js";
import {element, part, patch} from "./dom.js";
import {capitalised, clock, shortName} from "./format.js";
import {jobPage, jobsPage} from "./jobs.js";
import {machinesPage} from "./machines.js";
import {overviewPage} from "./overview.js";
import {startTheme} from "./theme.js";
import {userPage, usersPage} from "./users.js";
import {code, heading, link} from "./widgets.js";

/** @typedef {import("./widgets.js").Page} Page */

const REFRESH_MS = 2000;

/** @type {Map<string, (id: string) => Promise<Page>>} */
const PAGES = new Map(Object.entries({
  "": overviewPage,
  "users": usersPage,
  "users/ID": userPage,
  "batches": batchesPage,
  "batches/ID": batchPage,
  "dags/ID": dagPage,
  "jobs": jobsPage,
  "jobs/ID": jobPage,
  "machines": machinesPage,
}));

/** @type {string | null} */
let shownPath = null;
let turn = 0;
let timer = 0;

/** @param {string} title @param {import("./dom.js").Child[]} advice */
const problemPage = (title, ...advice) => ({title, content: [heading(title, advice)]});

/** @param {Refusal} refusal */
function refusalPage({status, message}) {
  if (status === 401) {
    return problemPage("The token is missing or wrong", "Run ", code("kuntur web"),
      " on the server, and open the address that it prints.");
  }
  return problemPage(status === 404 ? "Not found" : "The server could not answer",
    `${capitalised(message).replace(/\.$/, "")}. `, link("#/", "Back to the overview"));
}

/** @returns {Promise<Page | null>} null while the server is away */
async function load() {
  const {section, id} = here();
  const make = PAGES.get(id ? `${section}/ID` : section);
  try {
    return make ? await make(id) : refusalPage(new Refusal(404, "the dashboard has no such page"));
  } catch (error) {
    if (error instanceof Refusal)
      return refusalPage(error);
    if (error instanceof Away)
      return null;
    throw error;
  }
}

/** @param {string} section */
function markSection(section) {
  const current = `#/${section === "dags" ? "batches" : section}`;
  for (const tab of part("sections").children)
    tab.ariaCurrent = tab.getAttribute("href") === current ? "page" : null;
}

/**
 * Another page starts at its top, and is announced by the focus; the same page is only brought up to date.
 * @param {Page} page
 */
function show({title, content}) {
  const {path, section} = here();
  document.title = `${title} · Kuntur`;
  patch(part("main"), [element("div.page", {"data-key": path}, content)]);
  markSection(section);
  if (shownPath !== null && path !== shownPath) {
    part("main").focus({preventScroll: true});
    scrollTo(0, 0);
  }
  shownPath = path;
}

/** @param {string} id @param {string} text */
const say = (id, text) => patch(part(id), text ? [new Text(text)] : []);

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  if (document.hidden)
    return;
  const page = await load().finally(() => {
    if (mine === turn)
      timer = setTimeout(refresh, REFRESH_MS);
  });
  if (mine !== turn)
    return;
  say("notice", page ? "" : "The server does not answer, so this page may be out of date. Trying again…");
  if (page) {
    show(page);
    say("updated", [`Updated at ${clock(Date.now() / 1000)}`, page.footnote].filter(Boolean).join(" · "));
  } else if (here().path !== shownPath) {
    show(problemPage("The server is away", "This page will appear when it is back."));
  }
}

/**
 * A job, a batch, the one user who is meant, or else the list of those who might be.
 * @param {string} wanted
 */
async function addressFor(wanted) {
  if (/^\d+(\.\d+)?$/.test(wanted))
    return addressOf(wanted.includes(".") ? "jobs" : "batches", wanted);
  /** @type {{items: User[]}} */
  const {items} = await get("users", {search: wanted}).catch(() => ({items: []}));
  const meant = items.length === 1 ? items : items.filter(user => shortName(user.name) === wanted);
  return meant.length === 1 ? addressOf("users", meant[0].name) : `#/users?${new URLSearchParams({search: wanted})}`;
}

/** @param {Event} event */
async function find(event) {
  const box = /** @type {HTMLInputElement} */ (part("wanted"));
  event.preventDefault();
  location.hash = await addressFor(box.value.trim());
  box.value = "";
}

/** @param {Event} event of a link whose own address would be taken for a page's */
function skip(event) {
  event.preventDefault();
  part("main").focus();
}

keepToken();
startTheme();
startCharts();
part("find").addEventListener("submit", find);
part("skip").addEventListener("click", skip);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
