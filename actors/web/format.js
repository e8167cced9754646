// Numbers, times and names, as people read them.

const KIB = 1024;
const MIB = 1024 * KIB;
const GIB = 1024 * MIB;

const MINUTE_SECONDS = 60;
const HOUR_SECONDS = 60 * MINUTE_SECONDS;

/** @param {number} value */
export function count(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} value
 * @param {string} singular
 * @param {string} plural
 */
export function counted(value, singular, plural) {
  return `${count(value)} ${value === 1 ? singular : plural}`;
}

/**
 * One of the server's messages, which it writes to stand within a line. A first word that is a
 * name, such as a setting's, keeps its case.
 * @param {string} message
 */
export function sentence(message) {
  const capitalised = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return capitalised.endsWith(".") ? capitalised : `${capitalised}.`;
}

/** @param {number} value */
export function bytes(value) {
  if (value < MIB) {
    return `${(value / KIB).toFixed(0)} KiB`;
  }
  if (value < GIB) {
    return `${withTwoDigitsOrMore(value / MIB)} MiB`;
  }
  return `${withTwoDigitsOrMore(value / GIB)} GiB`;
}

/** @param {number} value */
function withTwoDigitsOrMore(value) {
  const decimals = value < 10 ? 1 : 0;
  return value.toFixed(decimals);
}

/**
 * A unit is used up to one and a half times the next, so that rounding loses little.
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds < 1.5 * MINUTE_SECONDS) {
    return `${Math.max(1, Math.ceil(seconds))} s`;
  }
  if (seconds < 1.5 * HOUR_SECONDS) {
    return `${Math.round(seconds / MINUTE_SECONDS)} min`;
  }
  return `${(seconds / HOUR_SECONDS).toFixed(1)} h`;
}

/** @param {number} unixSeconds The database has 0 for what has not happened yet. */
export function moment(unixSeconds) {
  if (!unixSeconds) {
    return "never";
  }
  return new Date(unixSeconds * 1000).toLocaleString();
}

/** @param {string} kind */
export function kindName(kind) {
  return kind === "model" ? "Model" : "Car or rocket";
}

/** @param {{ kind: string, id: string }} item */
export function itemName(item) {
  return `${kindName(item.kind)} ${item.id}`;
}

/** @param {{ name: string }} property */
export function propertyName(property) {
  return property.name.trim() || "Unnamed property";
}

/** @param {{ id: number, title: string }} zone */
export function zoneName({ id, title }) {
  return title.trim() ? `${title.trim()} (${id})` : `Zone ${id}`;
}

/** @param {{ owner: string }} item */
export function ownerName(item) {
  return item.owner || "Unknown owner";
}
