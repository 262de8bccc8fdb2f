/* Builds all that page.html shows, from the report that export_page.c has put into it. */

/**
 * @typedef {"median" | "p95" | "max"} Wait
 * @typedef {"too_wide" | "refused" | "unfinished" | "cut_short" | "evictions"} Mishap
 * @typedef {{jobs: number, wait: Record<Wait, number> | null}} Waiter
 * @typedef {Waiter & {name: string, share: number}} Party
 * @typedef {Waiter & Record<Mishap, number> & {config: string, begin: number, end: number, utilisation: number,
 *   users: Party[], groups: Party[], lines: number[][], warnings: string[],
 *   not_run: {reason: string, jobs: number, example: string, message: string}[]}} Policy
 */

/**
 * @type {{trace: string, jobs: number, skipped: number, machines: number, cores: number, period: number,
 *   most_lines: number, policies: Policy[]}}
 */
const report = JSON.parse(document.getElementById("report")?.textContent ?? "");
const policies = report.policies;
const COLOURS = ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#009988", "#332288",
                 "#882255"];
const GREY = "#bbbbbb";
const USERS_WITH_BARS = 20;
/** @type {[seconds: number, symbol: string, name: string][]} */
const UNITS = [[86400, "d", "days"], [3600, "h", "hours"], [60, "min", "minutes"], [1, "s", "seconds"]];
/** @type {[Wait, string][]} */
const WAITS = [["median", "Median wait"], ["p95", "95th percentile"], ["max", "Longest wait"]];
/** @type {[string, Mishap][]} */
const MISHAPS = [["Too wide for any machine", "too_wide"], ["Refused at submission", "refused"],
                 ["Never ran to an end", "unfinished"], ["Cut short by a duration limit", "cut_short"],
                 ["Evictions", "evictions"]];

/**
 * Every text goes in through textContent, so none is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag
 */
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}

/** @param {number} number */
const count = number => number.toLocaleString("en");
/** @param {number} fraction */
const percent = fraction => `${(100 * fraction).toFixed(1)}%`;
/** @param {number} seconds */
const unitFor = seconds => UNITS.find(([size]) => seconds >= 2 * size) ?? UNITS[UNITS.length - 1];
/** @param {Waiter} party @param {Wait} key */
const waitOf = (party, key) => party.wait ? duration(party.wait[key]) : "-";
/** @param {string} name */
const shorten = name => name.length > 24 ? `${name.slice(0, 23)}…` : name;

/** @param {number} seconds */
function duration(seconds) {
  const [size, symbol] = unitFor(seconds);
  return `${+(seconds / size).toFixed(1)} ${symbol}`;
}

/** @param {string[]} headings @param {string[][]} rows */
function addTable(headings, rows) {
  const table = add(add(document.body, "div", "", "scroll"), "table");
  [headings, ...rows].forEach((cells, index) => {
    const row = add(table, "tr");
    cells.forEach(cell => add(row, index ? "td" : "th", cell));
  });
}

/**
 * @param {string} label @param {"line" | "bar"} type
 * @param {import("chart.js").ChartData} data @param {import("chart.js").ChartOptions} options
 */
function addChart(label, type, data, options) {
  const canvas = add(add(document.body, "div", "", "chart"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", label);
  return new Chart(canvas, {type, data, options: {animation: false, maintainAspectRatio: false, ...options}});
}

function addSummary() {
  /** @param {string} heading @param {(policy: Policy) => string} cell */
  const row = (heading, cell) => [heading, ...policies.map(cell)];
  const counts = MISHAPS.filter(([, key]) => policies.some(policy => policy[key]));
  add(document.body, "h1", `Simulation of ${report.trace}`);
  add(document.body, "p", `Jobs: ${count(report.jobs)}, of which ${count(report.skipped)} skipped. ` +
                          `Machines: ${count(report.machines)}. Cores: ${count(report.cores)}.`);
  addTable(row("Policy", policy => policy.config), [
    row("Jobs run", policy => count(policy.jobs)),
    ...counts.map(([heading, key]) => row(heading, policy => count(policy[key]))),
    row("Time span", policy => duration(policy.end - policy.begin)),
    row("Utilisation", policy => percent(policy.utilisation)),
    ...WAITS.map(([key, heading]) => row(heading, policy => waitOf(policy, key)))]);
  for (const policy of policies) {
    const notes = policy.not_run.map(
      lost => `${lost.reason}: ${lost.jobs}, such as job ${lost.example}. ${lost.message}`);
    [...notes, ...policy.warnings].forEach(note => add(document.body, "p", `${policy.config}: ${note}`));
  }
}

/**
 * The chosen users have the same colours under every policy, and all others are summed.
 * @param {Policy} policy @param {string[]} names
 */
function coresOf(policy, names) {
  /** @param {string} name */
  const lineOf = name => policy.lines.slice(0, report.most_lines)[policy.users.findIndex(user => user.name === name)];
  const own = names.map((name, index) => ({label: shorten(name), line: lineOf(name), colour: COLOURS[index]}))
                   .filter(user => user.line);
  const rest = policy.lines.filter(line => !own.some(user => user.line === line));
  if (rest.length)
    own.push({label: "all others", colour: GREY,
              line: rest.reduce((sum, line) => sum.map((cores, period) => cores + line[period]))});
  const [size] = unitFor(report.period * (policy.lines[0]?.length ?? 0));
  return own.map(({label, line, colour}, index) => ({
    label, backgroundColor: colour, borderWidth: 0, pointRadius: 0, fill: index ? "-1" : "origin",
    data: line.map((y, period) => ({x: (period + 0.5) * report.period / size, y}))}));
}

function addCores() {
  const users = policies[0].users.slice(0, report.most_lines).map(user => user.name);
  const [, , unit] = unitFor(report.period * (policies[0].lines[0]?.length ?? 0));
  add(document.body, "h2", "Cores in use");
  add(document.body, "p", `Each point is the mean of ${duration(report.period)}.`);
  const choice = add(add(add(document.body, "p"), "label", "Show "), "select");
  ["the users with the largest shares", ...users.map(shorten)].forEach(name => add(choice, "option", name));
  const chosen = () => choice.selectedIndex ? [users[choice.selectedIndex - 1]] : users.slice(0, COLOURS.length);
  for (const policy of policies) {
    add(document.body, "h3", policy.config);
    const chart = addChart("Each user's cores over time", "line", {datasets: coresOf(policy, chosen())}, {
      interaction: {mode: "index", intersect: false},
      plugins: {legend: {position: "right", reverse: true}},
      scales: {x: {type: "linear", bounds: "data", min: 0,
                   title: {display: true, text: `${unit} from the first submission`}},
               y: {stacked: true, min: 0, max: report.cores, title: {display: true, text: "cores"}}}});
    choice.addEventListener("change", () => {
      chart.data.datasets = coresOf(policy, chosen());
      chart.update();
    });
  }
}

function addWaits() {
  const names = policies[0].users.slice(0, USERS_WITH_BARS).map(user => user.name);
  const longest = Math.max(10, ...policies.map(policy => policy.wait?.max ?? 0));
  const marks = [1, 10, 60, 600, 3600, 6 * 3600, 86400, 10 * 86400, 100 * 86400].filter(mark => mark <= longest);
  add(document.body, "h2", "Waits");
  add(document.body, "p", "Of the users with the largest shares, on a logarithmic scale.");
  for (const policy of policies) {
    const users = names.map(name => policy.users.find(user => user.name === name));
    const datasets = WAITS.map(([key, label], index) => ({
      label, backgroundColor: ["#1b4f8a", "#5b9bd5", "#c3daf0"][index],
      data: users.map(user => user?.wait?.[key] ?? null)}));
    add(document.body, "h3", policy.config);
    addChart("Each user's waits", "bar", {labels: names.map(shorten), datasets}, {
      plugins: {tooltip: {callbacks: {label: bar => `${bar.dataset.label}: ${duration(Number(bar.raw))}`}}},
      scales: {x: {title: {display: true, text: "user"}},
               y: {type: "logarithmic", min: 1, max: longest, ticks: {callback: mark => duration(Number(mark))},
                   afterBuildTicks: axis => axis.ticks = marks.map(value => ({value}))}}});
  }
}

/**
 * Under each heading, the policies' figures stand next to one another.
 * @param {string} title @param {string} heading @param {"users" | "groups"} key
 */
function addParties(title, heading, key) {
  const tables = policies.map(policy => new Map(policy[key].map(party => [party.name, party])));
  const names = [...new Set(tables.flatMap(table => [...table.keys()]))];
  /** @type {[string, (party: Party) => string][]} */
  const columns = [["Jobs", party => count(party.jobs)], ["Share", party => percent(party.share)]];
  WAITS.forEach(([wait, label]) => columns.push([label, party => waitOf(party, wait)]));
  if (!names.length)
    return;
  add(document.body, "h2", title);
  if (policies.length > 1)
    add(document.body, "p", policies.map(policy => policy.config).join(" → "));
  addTable([heading, ...columns.map(([label]) => label)], names.map(name => {
    const parties = tables.map(table => table.get(name));
    return [name, ...columns.map(([, cell]) => parties.map(party => party ? cell(party) : "-").join(" → "))];
  }));
}

document.title = `Simulation of ${report.trace}`;
addSummary();
addCores();
addWaits();
addParties("Groups", "Group", "groups");
addParties("Users", "User", "users");
