/* The address after its "#": "/section/id?parameters". All that a page shows follows from it, so any view can be
 * bookmarked, and the browser's Back button undoes a step. */

export function here() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const [section, id = ""] = path.split(/\/(.*)/s);
  // The id stays percent-encoded, and must remain one segment of an API route.
  return {path, section, id: id.replace(/[/\\]/g, encodeURIComponent), parameters: new URLSearchParams(query)};
}

/** @param {string} name */
export const parameter = name => here().parameters.get(name);

/** @param {string} section @param {string | number} id */
export const addressOf = (section, id) => `#/${section}/${encodeURIComponent(id)}`;

/**
 * This page's address, with these parameters given other values.
 * @param {Record<string, string[]>} changes
 */
export function addressWith(changes) {
  const {path, parameters} = here();
  for (const [name, values] of Object.entries(changes)) {
    parameters.delete(name);
    values.forEach(value => parameters.append(name, value));
  }
  return `#/${path}?${parameters}`.replace(/\?$/, "");
}
