// Keeps the match, step and view in the page's address, so that a reload or a link returns there.

/**
 * `step` is null to follow the match as it goes. `view` is a role, null for the whole state, or undefined if not chosen.
 * @typedef {{ match: number | null, step: number | null, view: string | null | undefined }} Place
 */

let retry = 0;

/** @returns {Place} */
export function readPlace() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const whole = (name) => (/^\d{1,9}$/.test(fields.get(name) ?? "") ? Number(fields.get(name)) : null);
  const [match, view] = [whole("match"), fields.get("view")];
  return { match: match ? match - 1 : null, step: whole("step"), view: view === null ? undefined : view || null };
}

/** @param {Place} place */
export function writePlace(place) {
  const fields = new URLSearchParams();
  if (place.match !== null) fields.set("match", String(place.match + 1));
  if (place.step !== null) fields.set("step", String(place.step));
  if (place.view !== undefined) fields.set("view", place.view ?? "");
  const hash = `#${fields}`;
  clearTimeout(retry);
  if (location.hash === hash) return;
  // Browsers refuse or ignore changes that come too fast, as they do while a key is held down.
  retry = setTimeout(writePlace, 1000, place);
  try {
    history.replaceState(null, "", hash);
  } catch {
    // The retry sees to it.
  }
}
