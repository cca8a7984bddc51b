// Keeps the page's state in the browser: each tab's for a reload, and the latest for a new tab.

/** @import {Seats} from "./record.js" */
/** @import {TableState} from "./table.js" */
/** @typedef {{table: TableState, pickers: Seats, theme?: string}} Saved */

const KEY = "plykiln";
const VERSION = 1;

/** @returns {Saved | undefined} */
export function recall() {
  try {
    const saved = JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "null");
    return saved?.version === VERSION ? saved : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Saved} saved @returns {boolean} False if the browser refuses. */
export function remember(saved) {
  try {
    const text = JSON.stringify({ version: VERSION, ...saved });
    for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, text);
    return true;
  } catch {
    return false;
  }
}
