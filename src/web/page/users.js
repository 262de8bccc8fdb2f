/* The list of users, and one user's page. */
import {parameter} from "./address.js";
import {get} from "./api.js";
import {batchesCard} from "./batches.js";
import {barChart} from "./charts.js";
import {element} from "./dom.js";
import {counted, number, shortName} from "./format.js";
import {jobsCard} from "./jobs.js";
import {getPage, pager} from "./paging.js";
import {getTimeline, userShareCard} from "./shares.js";
import {card, figures, heading, note, table, userLink} from "./widgets.js";

/** @param {User[]} users @param {(user: string) => string} colourOf */
export function userTable(users, colourOf = () => "running") {
  const most = Math.max(...users.map(user => user.cores));
  return table("Users", users, user => user.name, [
    ["User", user => userLink(user.name), "text"],
    ["Chart", user => barChart([[colourOf(user.name), user.cores]], most), "bar minor"],
    ["Cores", user => number(user.cores), "number"],
    ["Fair share", user => number(user.fair_share), "number"],
    ["Running", user => number(user.jobs.running), "number minor"],
    ["Waiting", user => number(user.jobs.waiting), "number"],
    ["Held", user => number(user.jobs.held), "number minor"],
    ["Priority", user => number(Math.round(user.priority)), "number minor"],
    ["Core-hours", user => number(user.core_hours), "number minor"],
  ]);
}

/** @returns {Promise<import("./widgets.js").Page>} */
export async function usersPage() {
  const search = parameter("search");
  /** @type {List<User>} */
  const list = await getPage("users", "users", {search});
  const none = search ? `No user's name contains “${search}”.` : "Nobody has submitted a job.";
  return {title: "Users", content: [
    heading("Users", [counted(list.total ?? 0, "user"), search && ` with “${search}” in the name`]),
    card("By cores in use", element("p.minor", {}, "A lower number for priority is better"),
      list.total ? userTable(list.items) : note(none), pager("users", list)),
  ]};
}

/** @param {User} user */
const terms = user => [
  user.name,
  user.group && `in the group ${user.group}`,
  user.floor && `floor ${counted(user.floor, "core")}`,
  user.ceiling !== null && `ceiling ${counted(user.ceiling, "core")}`,
  `real priority ${number(user.real_priority)} × factor ${number(user.priority_factor)}`,
].filter(Boolean).join(" · ");

/**
 * @param {string} id as it stands in the address
 * @returns {Promise<import("./widgets.js").Page>}
 */
export async function userPage(id) {
  /** @type {User} */
  const user = await get(`users/${id}`);
  const [timeline, batches, jobs] = await Promise.all([
    getTimeline(user.name), batchesCard("Batches", user.name), jobsCard("Jobs", {user: user.name})]);
  return {title: shortName(user.name), content: [
    heading(shortName(user.name), [terms(user)]),
    figures([
      ["Cores in use", number(user.cores), `fair share ${number(user.fair_share)}`],
      ["Priority", number(Math.round(user.priority)), "lower is better"],
      ["Running jobs", number(user.jobs.running)],
      ["Waiting jobs", number(user.jobs.waiting)],
      ["Held jobs", number(user.jobs.held)],
      ["Core-hours used", number(user.core_hours)],
    ]),
    userShareCard(timeline),
    batches,
    jobs,
  ]};
}
