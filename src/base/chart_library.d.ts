/* For tsc: the global that Chart.js leaves in a page. */
declare const Chart: typeof import("chart.js").Chart;
