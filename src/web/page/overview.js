/* The pool at a glance. */
import {get} from "./api.js";
import {barChart} from "./charts.js";
import {counted, number, reason, size} from "./format.js";
import {machineSummaryCard} from "./machines.js";
import {cutPage, pager} from "./paging.js";
import {colourOfUser, getTimeline, poolShareCards} from "./shares.js";
import {userTable} from "./users.js";
import {card, code, columns, figures, heading, link, note, table} from "./widgets.js";

const ROWS = 10;

/** @param {Pool} pool */
const totals = ({cores, memory, gpus, jobs}) => figures([
  ["Cores in use", number(cores.used), `of ${number(cores.total)}`],
  ["Memory in use", size(memory.used), `of ${size(memory.total)}`],
  gpus.total > 0 && ["GPUs in use", number(gpus.used), `of ${number(gpus.total)}`],
  ["Running jobs", number(jobs.running)],
  ["Waiting jobs", number(jobs.waiting)],
  ["Held jobs", number(jobs.held)],
]);

/** @param {Pool} pool */
const usersCard = ({users, user_count: count}) => users.length > 0 &&
  card("Users", count > users.length && link("#/users", `All ${number(count)}`), userTable(users, colourOfUser));

/** @param {Pool} pool */
function waitingCard({waiting}) {
  const most = Math.max(...waiting.map(row => row.jobs));
  return card("Why jobs wait", null, !waiting.length ? note("No job is waiting for a machine.") :
    table("Waiting jobs by reason", waiting, row => row.reason, [
      ["Reason", row => reason(row.reason)],
      ["Chart", row => barChart([[row.reason === "held" ? "held" : "amber", row.jobs]], most), "bar"],
      ["Jobs", row => number(row.jobs), "number"],
    ]));
}

/** @param {Group} group */
function quotaBar({cores, quota}) {
  const own = Math.min(cores, quota);
  return barChart([["running", own], ["surplus", cores - own]], Math.max(cores, quota));
}

/** @param {Pool} pool */
function groupsCard({groups, glideins}) {
  const list = cutPage("groups", groups, ROWS);
  const caveat = glideins.length > 0 && note("Quotas count glide-ins that are not up");
  return groups.length > 0 && card("Groups against their quotas", caveat,
    table("Groups", list.items, group => group.name, [
      ["Group", group => group.name, "text"],
      ["Chart", quotaBar, "bar"],
      ["Cores", group => number(group.cores), "number"],
      ["Quota", group => number(group.quota), "number"],
      ["Demand", group => number(group.demand), "number minor"],
    ]),
    list.items.some(group => group.cores > group.quota) && note("A bar's pale part is surplus, beyond the quota."),
    pager("groups", list));
}

/** @param {Pool} pool */
function limitsCard({limits}) {
  const list = cutPage("limits", limits, ROWS);
  return limits.length > 0 && card("Concurrency limits", null,
    table("Concurrency limits", list.items, limit => limit.name, [
      ["Name", limit => limit.name, "text"],
      ["Chart", ({used, limit}) => barChart([["running", used]], limit ?? Number.MAX_SAFE_INTEGER), "bar"],
      ["In use", limit => number(limit.used), "number"],
      ["Limit", limit => number(limit.limit), "number"],
    ]),
    pager("limits", list));
}

/** @returns {Promise<import("./widgets.js").Page>} */
export async function overviewPage() {
  /** @type {[Pool, Timeline]} */
  const [pool, timeline] = await Promise.all([get("pool"), getTimeline()]);
  return {title: pool.name, footnote: `Kuntur ${pool.version} on ${pool.name}`, content: [
    heading("Overview", [`${counted(pool.user_count, "user")} · ${counted(pool.machines.total, "machine")}`]),
    totals(pool),
    pool.jobs.total === 0 && card("The queue is empty", null, note("Jobs appear here once ", code("kuntur submit"),
      " or ", code("kuntur run"), " has queued them.")),
    ...poolShareCards(timeline),
    columns(waitingCard(pool), groupsCard(pool), machineSummaryCard(pool), limitsCard(pool)),
    usersCard(pool),
  ]};
}
