/* Numbers, times and the API's words, as people read them. */

export const UNKNOWN = "–";

/** @type {Record<string, string>} */
const REASONS = {
  held: "Held",
  not_materialized: "Kept back by its batch",
  deferred: "Deferred",
  no_machines: "No machines",
  too_large: "Too large for any machine",
  requirements: "Requirements not met",
  machines_refuse: "Machines refuse it",
  submitter_limit: "User's limit",
  pool_limit: "Pool's limit",
  start_rate: "Start rate",
  throttled: "Throttled",
  group_quota: "Group's quota",
  concurrency_limit: "Concurrency limit",
  max_per_machine: "Limit per machine",
  reserved: "Machines reserved",
  busy: "Machines busy",
};

const NUMBERS = new Intl.NumberFormat("en", {maximumFractionDigits: 1});

/** @param {number | null} value */
export const number = value => value === null ? UNKNOWN : NUMBERS.format(value);

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${number(value)} ${noun}${number(value) === "1" ? "" : "s"}`;

/** @param {string} text */
export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string | null} word */
export const reason = word => word ? REASONS[word] ?? capitalised(word.replaceAll("_", " ")) : "";

/** @param {string} user a submitter, whose domain is nearly always that of all the others */
export const shortName = user => user.replace(/(.)@[^@]*$/s, "$1");

/** @param {string} text @param {number} most characters */
export function clipped(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

/** @param {string | null} name @param {number} id */
export const batchName = (name, id) => name?.trim() ? name : `Batch ${id}`;

/** @param {number | null} mebibytes */
export function size(mebibytes) {
  if (mebibytes === null)
    return UNKNOWN;
  const power = mebibytes < 1024 ? 0 : mebibytes < 1024 ** 2 ? 1 : 2;
  return `${number(mebibytes / 1024 ** power)} ${["MiB", "GiB", "TiB"][power]}`;
}

/** @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null)
    return UNKNOWN;
  const parts = [seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60].map(Math.floor);
  const words = parts.map((part, index) => `${part} ${["d", "h", "min", "s"][index]}`);
  const first = parts.findIndex(part => part > 0);
  return first < 0 ? "0 s" : words.slice(first, first + 2).join(" ");
}

/** @param {number} time */
export const clock = time => new Date(time * 1000).toTimeString().slice(0, 8);

/**
 * In the browser's time zone, and with the date unless that is today's.
 * @param {number | null} time
 */
export function moment(time) {
  if (time === null)
    return UNKNOWN;
  const day = new Date(time * 1000);
  if (day.toDateString() === new Date().toDateString())
    return clock(time);
  return `${day.toLocaleDateString("en-GB", {dateStyle: "medium"})}, ${clock(time)}`;
}
