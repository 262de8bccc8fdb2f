/* Charts, all drawn by Chart.js. A chart is a <kuntur-chart> element with its data in an attribute, so it is patched
 * like any other element, and drawn again only when its data or the theme has changed. */
import {element} from "./dom.js";
import {clock, moment, number} from "./format.js";

/**
 * A colour is the name of one in style.css.
 * @typedef {{label: string, colour: string, values: Samples, dashed?: boolean}} Series
 * @typedef {{times: number[], series: Series[], top?: number}} Lines
 * @typedef {{parts: [colour: string, amount: number][], whole: number}} Bar
 */

const TICK_SECONDS = [5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const PIXELS_PER_TICK = 90;

/** @param {string} name */
const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * Puts the ticks on round times of the browser's day.
 * @param {import("chart.js").Scale} axis
 */
function roundTicks(axis) {
  const least = (axis.max - axis.min) / Math.max(2, axis.chart.width / PIXELS_PER_TICK);
  const step = TICK_SECONDS.find(seconds => seconds >= least) ?? 86400;
  const zone = new Date().getTimezoneOffset() * 60;
  axis.ticks = [];
  for (let value = Math.ceil((axis.min - zone) / step) * step + zone; value <= axis.max; value += step)
    axis.ticks.push({value});
}

/**
 * The solid series are stacked as areas; a dashed one stands alone.
 * @param {Lines} lines
 * @returns {import("chart.js").ChartConfiguration}
 */
function linesOf({times, series, top}) {
  const datasets = series.map(({label, colour, values, dashed}, index) => ({
    label,
    data: values.map((y, sample) => ({x: times[sample], y: y ?? NaN})),
    stack: dashed ? label : "areas",
    order: dashed ? 0 : 1,
    fill: dashed ? false : index ? "-1" : "origin",
    borderColor: colourOf(colour),
    backgroundColor: `${colourOf(colour)}b3`,
    borderDash: dashed ? [5, 4] : [],
    borderWidth: dashed ? 1.5 : 0,
    pointRadius: 0,
  }));
  const color = colourOf("muted");
  return {type: "line", data: {datasets}, options: {
    interaction: {mode: "index", intersect: false},
    plugins: {tooltip: {callbacks: {title: ([point]) => moment(point.parsed.x),
                                    label: point => ` ${point.dataset.label}: ${number(point.parsed.y)}`}}},
    scales: {
      x: {type: "linear", bounds: "data", grid: {display: false, drawBorder: false}, afterBuildTicks: roundTicks,
          ticks: {color, maxRotation: 0, callback: (time, _, ticks) =>
            clock(Number(time)).slice(0, ticks.some(tick => tick.value % 60) ? 8 : 5)}},
      y: {stacked: true, min: 0, suggestedMax: top, grid: {color: colourOf("faint"), drawBorder: false},
          ticks: {color, precision: 0, maxTicksLimit: 6}},
    },
  }};
}

/**
 * @param {Bar} bar
 * @returns {import("chart.js").ChartConfiguration}
 */
function barOf({parts, whole}) {
  const datasets = parts.map(([colour, amount]) =>
    ({data: [amount], backgroundColor: colourOf(colour), barPercentage: 1, categoryPercentage: 1, inflateAmount: 0}));
  return {type: "bar", data: {labels: [""], datasets}, options: {
    indexAxis: "y",
    events: [],
    scales: {x: {display: false, stacked: true, min: 0, max: whole || 1}, y: {display: false, stacked: true}},
  }};
}

class ChartElement extends HTMLElement {
  static get observedAttributes() {
    return ["data-chart"];
  }

  constructor() {
    super();
    this.canvas = this.attachShadow({mode: "open"}).appendChild(document.createElement("canvas"));
    /** @type {import("chart.js").Chart | null} */
    this.chart = null;
  }

  configuration() {
    const data = JSON.parse(this.dataset.chart ?? "");
    return "times" in data ? linesOf(data) : barOf(data);
  }

  connectedCallback() {
    this.chart = new Chart(this.canvas, this.configuration());
  }

  disconnectedCallback() {
    this.chart?.destroy();
    this.chart = null;
  }

  attributeChangedCallback() {
    this.redraw();
  }

  redraw() {
    if (!this.chart)
      return;
    const {data, options} = this.configuration();
    Object.assign(this.chart, {data, options}).update();
  }
}

export function startCharts() {
  Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false});
  Object.assign(Chart.defaults.font, {family: getComputedStyle(document.body).fontFamily, size: 11});
  Chart.defaults.plugins.legend.display = false;
  customElements.define("kuntur-chart", ChartElement);
  document.addEventListener("themechange", () => {
    for (const chart of document.querySelectorAll("kuntur-chart"))
      /** @type {ChartElement} */ (chart).redraw();
  });
}

/** @param {string} label says in words what the chart shows @param {Lines} lines */
export const lineChart = (label, lines) =>
  element("kuntur-chart.lines", {"role": "img", "aria-label": label, "data-chart": JSON.stringify(lines)});

/**
 * One bar, to stand beside the numbers that it shows; screen readers get only those.
 * @param {Bar["parts"]} parts @param {number} whole
 */
export const barChart = (parts, whole) =>
  element("kuntur-chart.bar", {"aria-hidden": "true", "data-chart": JSON.stringify({parts, whole})});
