/* Lists of jobs, and one job's page with its reason for waiting and its events. */
import {addressOf, parameter} from "./address.js";
import {get} from "./api.js";
import {element} from "./dom.js";
import {UNKNOWN, batchName, capitalised, clipped, duration, moment, number, reason, size} from "./format.js";
import {getPage, pager} from "./paging.js";
import {badge, card, choices, code, columns, facts, heading, jobLink, link, note, table, userLink} from "./widgets.js";

/** @typedef {{user?: string, batch?: number, dag?: string}} Scope */

/** @type {[string, string][]} */
const STATES = [["", "In queue"], ["running", "Running"], ["waiting", "Waiting"], ["held", "Held"],
                ["finished", "Finished"]];
const LONGEST_COMMAND = 60;

/** @param {Job} job */
export const stateOf = job => job.outcome ?? job.state;

/** @param {Job} job */
const batchLink = job => link(addressOf("batches", job.batch), batchName(job.batch_name, job.batch));

/** @param {Job} job */
function exitOf({exit_signal: signal, exit_code: status}) {
  if (signal !== null)
    return `Killed by signal ${signal}`;
  return status === null ? "" : `Exit code ${status}`;
}

/** @param {Job} job */
function remarkOn(job) {
  if (job.state === "done")
    return exitOf(job);
  if (job.state === "waiting")
    return reason(job.reason);
  return job.state !== "held" && job.machine && `On ${job.machine}`;
}

/** @param {Job} job */
const shortCommand = job =>
  code(clipped(`${job.command?.split("/").at(-1) ?? ""} ${job.arguments ?? ""}`, LONGEST_COMMAND));

/** @param {Job[]} jobs @param {Scope} scope */
const jobTable = (jobs, scope) => table("Jobs", jobs, job => job.id, [
  ["Job", job => jobLink(job.id)],
  !!scope.dag && ["Node", job => job.node, "text"],
  ["State", job => badge(stateOf(job))],
  ["Detail", remarkOn, scope.dag ? "text minor" : "text"],
  !scope.user && !scope.batch && !scope.dag && ["User", job => userLink(job.user), "text minor"],
  !scope.batch && !scope.dag && ["Batch", batchLink, "text minor"],
  ["Command", shortCommand, "text minor"],
  ["Cores", job => number(job.request.cores), "number minor"],
  ["Memory", job => size(job.request.memory), "number minor"],
  ["Run time", job => job.started === null ? UNKNOWN : duration(job.run_time), "number minor"],
]);

/** @param {string} title @param {Scope} scope @param {boolean} finished whether only the history has any */
export async function jobsCard(title, scope, finished = false) {
  const state = finished ? "finished" : parameter("state");
  const name = state === "finished" ? "history" : "jobs"; // apart, since neither takes the other's cursors
  /** @type {List<Job>} */
  const list = await getPage(name, name, name === "jobs" ? {...scope, state} : scope);
  const isWhole = parameter(name) === null && list.next === null;
  const none = !isWhole ? "This page of the list has no jobs." :
    name === "history" ? "No job has finished." : `No job is ${state ?? "in the queue"}.`;
  return card(title, !finished && choices("state", STATES, name),
    list.items.length ? jobTable(list.items, scope) : note(none), pager(name, list));
}

/** @returns {Promise<import("./widgets.js").Page>} */
export const jobsPage = async () =>
  ({title: "Jobs", content: [heading("Jobs"), await jobsCard("All users' jobs", {})]});

/** @param {string} message in which the server has put commands between backquotes */
const withCommands = message => message.split(/`(kuntur [^`]*)`/).map((text, index) => index % 2 ? code(text) : text);

/** @param {Why} why @param {boolean} named whether to say which job it is about */
export const whyCard = (why, named) => card("Why it waits", named && note("Job ", jobLink(why.job)),
  element("p.answer", {}, element("strong", {}, reason(why.reason)), "\n", withCommands(why.message)),
  why.start_estimate !== null && element("p", {}, `It should start at about ${moment(why.start_estimate)}.`),
  why.estimate_basis && note(why.estimate_basis));

/** @param {JobDetails} job */
export const eventsCard = job => card("Events", null,
  table("Events", job.events, ({time, event}) => `${time} ${event}`, [
    ["Time", ({time}) => moment(time), "narrow"],
    ["Event", ({event}) => capitalised(event), "narrow"],
    ["Detail", ({detail}) => detail, "text"],
  ]));

/** @param {JobDetails} job */
const detailsCard = job => card("Details", null, facts([
  ["Command", job.command && code(job.command)],
  ["Arguments", job.arguments && code(job.arguments)],
  ["Directory", job.directory && code(job.directory)],
  ["DAG node", job.dag !== null && link(addressOf("dags", job.dag), job.node ?? String(job.dag))],
  ["Account", job.owner],
  ["Priority", number(job.priority)],
  ["Limits", job.concurrency_limits],
  ["Hold reason", job.hold_reason],
  ["Machine", job.machine],
  ["Starts", number(job.starts)],
  ["Run time", job.started !== null && duration(job.run_time)],
  ["Result", exitOf(job)],
]));

/** @param {JobDetails} job */
function resourcesCard({request, usage}) {
  const rows = [
    ["Cores", number(request.cores), usage.cpu_time ? `${duration(usage.cpu_time)} of CPU time` : UNKNOWN],
    ["Memory", size(request.memory), size(usage.memory)],
    ["Disk", size(request.disk), size(usage.disk)],
    ...request.gpus ? [["GPUs", number(request.gpus), UNKNOWN]] : [],
  ];
  return card("Resources", null, table("Resources", rows, row => row[0], [
    ["Resource", row => row[0]], ["Requested", row => row[1], "number"], ["Used", row => row[2], "number"]]));
}

/**
 * @param {string} id as it stands in the address
 * @returns {Promise<import("./widgets.js").Page>}
 */
export async function jobPage(id) {
  /** @type {JobDetails} */
  const job = await get(`jobs/${id}`);
  return {title: `Job ${job.id}`, content: [
    heading(`Job ${job.id}`, [job.is_dag ? "Runs the DAG " : "Part of ", batchLink(job), ", submitted by ",
                              userLink(job.user), ` at ${moment(job.submitted)}`], stateOf(job)),
    job.reason && job.why && whyCard(job.why, false),
    columns(detailsCard(job), resourcesCard(job)),
    eventsCard(job),
  ]};
}
