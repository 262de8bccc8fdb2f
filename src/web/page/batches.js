/* The list of batches, and the page of one batch or DAG. */
import {addressOf, parameter} from "./address.js";
import {get} from "./api.js";
import {barChart} from "./charts.js";
import {element} from "./dom.js";
import {UNKNOWN, batchName, moment, number, reason} from "./format.js";
import {eventsCard, jobsCard, stateOf, whyCard} from "./jobs.js";
import {getPage, pager} from "./paging.js";
import {card, choices, heading, jobLink, link, note, swatch, table, userLink} from "./widgets.js";

/** @typedef {[label: string, colour: string, count: number][]} Stages */

/** @type {(jobs: Counts) => Stages} */
const jobStages = jobs => [
  ["Succeeded", "done", jobs.done - jobs.failed],
  ["Failed", "failed", jobs.failed],
  ["Running", "running", jobs.running],
  ["Suspended", "amber", jobs.suspended],
  ["Held", "held", jobs.held],
  ["Waiting", "other", jobs.waiting],
];

/** @type {(nodes: Nodes) => Stages} */
const nodeStages = nodes => [
  ["Done", "done", nodes.done],
  ["Failed", "failed", nodes.failed],
  ["Will never run", "held", nodes.futile],
  ["Queued", "running", nodes.queued],
  ["In a script", "surplus", nodes.pre + nodes.post],
  ["Ready", "amber", nodes.ready],
  ["Waiting for parents", "other", nodes.unready],
];

/** @param {Stages} stages */
const progressBar = stages =>
  barChart(stages.map(([, colour, count]) => [colour, count]), stages.reduce((sum, [, , count]) => sum + count, 0));

/** @param {string} title @param {{done: number, total: number}} counts @param {Stages} stages */
const progressCard = (title, counts, stages) => card(title, note(`${doneOf(counts)} done`), progressBar(stages),
  element("dl.stages", {}, stages.map(([label, colour, count]) => element("div", {},
    element("dt", {}, swatch(colour), label), element("dd", {}, number(count))))));

/** @param {{done: number, total: number} | null} counts */
const doneOf = counts => counts ? `${number(counts.done)} of ${number(counts.total)}` : UNKNOWN;

/** @param {Batch} batch */
const batchLink = ({id, name, dag}) =>
  link(dag === null ? addressOf("batches", id) : addressOf("dags", dag), batchName(name, id));

/** @param {Batch[]} batches @param {boolean} withUsers */
const batchTable = (batches, withUsers) => table("Batches", batches, batch => batch.id, [
  ["Batch", batch => [batchLink(batch), " ", batch.dag !== null && element("span.badge", {}, "DAG")], "text"],
  withUsers && ["User", batch => userLink(batch.user), "text minor"],
  ["Chart", ({jobs, nodes}) => nodes ? progressBar(nodeStages(nodes)) : jobs && progressBar(jobStages(jobs)),
   "bar minor"],
  ["Done", batch => doneOf(batch.nodes ?? batch.jobs), "number"],
  ["Running", batch => number(batch.jobs?.running ?? null), "number minor"],
  ["Waiting", batch => number(batch.jobs?.waiting ?? null), "number minor"],
  ["Held", batch => number(batch.jobs?.held ?? null), "number minor"],
  batches.some(batch => batch.reason) && ["Why it waits", batch => reason(batch.reason), "text"],
  ["Submitted", batch => moment(batch.submitted), "number minor"],
]);

/** @param {string} title @param {string} [user] */
export async function batchesCard(title, user) {
  const finished = parameter("finished");
  /** @type {List<Batch>} */
  const list = await getPage("batches", "batches", {user, finished});
  const none = finished === "true" ? "No batch has finished lately." : "No batch is in the queue.";
  return card(title, choices("finished", [["", "In queue"], ["true", "Finished"]], "batches"),
    list.items.length ? batchTable(list.items, !user) : note(none), pager("batches", list));
}

/** @returns {Promise<import("./widgets.js").Page>} */
export const batchesPage = async () =>
  ({title: "Batches", content: [heading("Batches"), await batchesCard("Newest first")]});

/**
 * @param {string} id as it stands in the address
 * @returns {Promise<import("./widgets.js").Page>}
 */
export async function batchPage(id) {
  /** @type {Batch} */
  const batch = await get(`batches/${id}`);
  if (batch.dag !== null)
    return dagPage(String(batch.dag));
  const title = batchName(batch.name, batch.id);
  return {title, content: [
    heading(title, [batch.name ? `Batch ${batch.id}, submitted by ` : "Submitted by ", userLink(batch.user),
                    ` at ${moment(batch.submitted)}`], batch.finished ? "finished" : undefined),
    batch.jobs && progressCard("Progress", batch.jobs, jobStages(batch.jobs)),
    batch.why && whyCard(batch.why, true),
    await jobsCard("Jobs", {batch: batch.id}, batch.finished),
  ]};
}

/**
 * @param {string} id as it stands in the address
 * @returns {Promise<import("./widgets.js").Page>}
 */
export async function dagPage(id) {
  /** @type {[Dag, Batch]} */
  const [{job, nodes}, batch] = await Promise.all([get(`dags/${id}`), get(`batches/${id}`)]);
  const title = job.batch_name ?? `DAG ${id}`;
  const why = job.reason ? job.why : batch.why;
  return {title, content: [
    heading(title, ["A DAG run by job ", jobLink(job.id), ", submitted by ", userLink(job.user),
                    ` at ${moment(job.submitted)}`], stateOf(job)),
    nodes && progressCard("Nodes", nodes, nodeStages(nodes)),
    why && whyCard(why, true),
    await jobsCard("The nodes' jobs", {dag: id}, job.state === "done"),
    eventsCard(job),
  ]};
}
