// Numbers and times for people.

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(3, Math.max(1, Math.floor(Math.log2(value || 1) / 10)));
  const scaled = value / 1024 ** power;
  return `${scaled.toFixed(power > 1 && scaled < 10 ? 1 : 0)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.ceil(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {number} unixSeconds */
export const moment = (unixSeconds) =>
  unixSeconds ? new Date(unixSeconds * 1000).toLocaleString() : "never";

/** @param {string} kind */
export const kindName = (kind) => (kind === "model" ? "Model" : "Car or rocket");
