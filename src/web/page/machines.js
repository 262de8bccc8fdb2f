/* Machines and glide-ins. */
import {get} from "./api.js";
import {barChart} from "./charts.js";
import {capitalised, counted, number, size} from "./format.js";
import {getPage, pager} from "./paging.js";
import {badge, card, code, figures, heading, link, note, table} from "./widgets.js";

const STATES = /** @type {const} */ (["busy", "idle", "draining"]);

const noMachines = () => note("No machine is connected. Start ", code("kuntur worker"), " on one.");

/** @param {Amount} amount @param {(value: number) => string} format */
const usedOf = ({used, total}, format) => `${format(used)} of ${format(total)}`;

/** @param {Glidein[]} glideins */
const glideinTable = glideins => table("Glide-ins", glideins, kind => kind.name, [
  ["Glide-in", kind => [kind.name, kind.problem && note(kind.problem)], "text"],
  ["Cores each", kind => number(kind.cores), "number minor"],
  ["Pending", kind => number(kind.pending), "number"],
  ["Starting", kind => number(kind.starting), "number minor"],
  ["Running", kind => number(kind.running), "number"],
  ["Ending", kind => number(kind.ending), "number minor"],
  ["At most", kind => number(kind.max), "number"],
]);

/** @param {Pool} pool */
export const machineSummaryCard = ({machines, glideins}) =>
  card("Machines", machines.total > 0 && link("#/machines", `All ${number(machines.total)}`),
    !machines.total ? noMachines() : table("Machines by state", [...STATES], state => state, [
      ["State", capitalised],
      ["Chart", state => barChart([["running", machines[state]]], machines.total), "bar"],
      ["Machines", state => number(machines[state]), "number"],
    ]),
    glideins.length > 0 && glideinTable(glideins));

/** @param {Machine[]} machines */
const machineTable = machines => table("Machines", machines, machine => machine.name, [
  ["Machine", machine => machine.name, "text"],
  ["State", machine => badge(machine.state)],
  ["Chart", ({cores}) => barChart([["running", cores.used]], cores.total), "bar minor"],
  ["Cores", machine => usedOf(machine.cores, number), "number"],
  ["Memory", machine => usedOf(machine.memory, size), "number minor"],
  machines.some(machine => machine.gpus.total) && ["GPUs", machine => usedOf(machine.gpus, number), "number"],
  ["Jobs", machine => number(machine.jobs), "number"],
  ["System", machine => [machine.os, " ", machine.arch], "minor"],
  machines.some(machine => machine.glidein) && ["Glide-in", machine => machine.glidein, "minor"],
]);

/** @returns {Promise<import("./widgets.js").Page>} */
export async function machinesPage() {
  /** @type {[Pool, List<Machine>]} */
  const [pool, list] = await Promise.all([get("pool"), getPage("machines", "machines", {})]);
  return {title: "Machines", content: [
    heading("Machines", [`${counted(pool.machines.total, "machine")} with ${counted(pool.cores.total, "core")}`]),
    figures(STATES.map(state => [capitalised(state), number(pool.machines[state])])),
    card("Connected", null, list.total ? machineTable(list.items) : noMachines(), pager("machines", list)),
    pool.glideins.length > 0 && card("Glide-ins", null, glideinTable(pool.glideins)),
  ]};
}
