/* Who has the cores, over time and against their fair share. */
import {parameter} from "./address.js";
import {get} from "./api.js";
import {lineChart} from "./charts.js";
import {element} from "./dom.js";
import {counted, number, shortName} from "./format.js";
import {card, choices, note, swatch, userLink} from "./widgets.js";

/** @typedef {Timeline["users"][number]} Trace */

/** @type {[string, string][]} */
const SPANS = [["3600", "1 hour"], ["21600", "6 hours"], ["86400", "24 hours"]];
const COLOURS = 8;

/** @type {Map<string, number>} */
let colours = new Map();

/**
 * Users keep their colours for as long as they are charted, however their order changes.
 * @param {Trace[]} traces
 */
function dealColours(traces) {
  colours = new Map([...colours].filter(([name]) => traces.some(trace => trace.name === name)));
  const free = [...Array(COLOURS).keys()].filter(colour => ![...colours.values()].includes(colour));
  traces.filter(trace => !colours.has(trace.name)).forEach((trace, index) => colours.set(trace.name, free[index]));
}

/** @param {string} user */
export const colourOfUser = user => colours.has(user) ? `series-${colours.get(user)}` : "other";

/** @param {Samples} values */
const known = values => values.flatMap(value => value ?? []);

/** @param {Samples} values */
const mean = values => known(values).reduce((sum, value) => sum + value, 0) / (known(values).length || 1);

/** @param {Trace} trace */
const averages = trace =>
  `Mean ${counted(mean(trace.cores), "core")}, fair share ${number(mean(trace.fair_share))}`;

/** @param {Timeline} timeline @param {Trace} trace @param {string} colour @param {number} [top] */
const shareChart = ({times}, trace, colour, top) => lineChart(`${shortName(trace.name)}. ${averages(trace)}`, {
  times, top, series: [{label: "Cores", colour, values: trace.cores},
                       {label: "Fair share", colour: "text", values: trace.fair_share, dashed: true}]});

/** @param {[colour: string, label: import("./dom.js").Child][]} areas @param {string} dashed */
const legend = (areas, dashed) => element("ul.legend", {},
  areas.map(([colour, label]) => element("li", {"data-key": colour}, swatch(colour), label)),
  element("li", {}, element("span.dashes", {}), dashed));

/** @param {Timeline} timeline */
const tooShort = timeline => timeline.times.length < 2 && note("The server is taking its first samples.");

/**
 * @param {string} [user]
 * @returns {Promise<Timeline>}
 */
export const getTimeline = user => get("timeline", {user, span: parameter("span")});

/** @param {Timeline} timeline */
function stackedUsers(timeline) {
  const series = timeline.users.map(({name, cores}) =>
    ({label: shortName(name), colour: colourOfUser(name), values: cores}));
  /** @type {Parameters<typeof legend>[0]} */
  const keys = timeline.users.map(({name}) => [colourOfUser(name), userLink(name)]);
  if (timeline.others.some(Boolean)) {
    series.push({label: "All others", colour: "other", values: timeline.others});
    keys.push(["other", "All others"]);
  }
  const used = series.reduce((sum, {values}) => sum + mean(values), 0);
  const summary = `On average ${number(used)} of ${counted(mean(timeline.capacity), "core")} were in use`;
  const capacity = {label: "The pool", colour: "muted", values: timeline.capacity, dashed: true};
  return [lineChart(summary, {times: timeline.times, series: [...series, capacity]}),
          element("div.caption", {}, legend(keys, "The pool"), note(summary))];
}

/**
 * All of them together, then each beside the others on one scale.
 * @param {Timeline} timeline
 */
export function poolShareCards(timeline) {
  const users = [...timeline.users].sort((one, other) => one.name.localeCompare(other.name));
  const top = Math.max(1, ...users.flatMap(user => known([...user.cores, ...user.fair_share])));
  dealColours(users);
  return [
    card("Cores in use", choices("span", SPANS), tooShort(timeline) || stackedUsers({...timeline, users})),
    users.length > 0 && !tooShort(timeline) && card("Each user against their fair share", legend([], "Fair share"),
      element("div.multiples", {}, users.map(user => element("figure", {"data-key": user.name},
        element("figcaption", {}, userLink(user.name), note(averages(user))),
        shareChart(timeline, user, colourOfUser(user.name), top))))),
  ];
}

/** @param {Timeline} timeline of one user */
export function userShareCard(timeline) {
  const [trace] = timeline.users;
  return card("Cores against fair share", choices("span", SPANS), tooShort(timeline) || (trace ? [
    shareChart(timeline, trace, "series-0"),
    element("div.caption", {}, legend([["series-0", "Cores"]], "Fair share"), note(averages(trace))),
  ] : note("No cores were used in this time.")));
}
