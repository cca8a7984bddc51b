// Every element is built here, and text only ever enters one as a text node.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Any control that has a value and can be disabled. @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** What Retry would do again. @type {(() => unknown)[]} */
let failed = [];

export function clearProblem() {
  failed = [];
  showProblem("");
}

/** @param {string} message */
export function showProblem(message) {
  byId("problem").textContent = message;
  byId("retry").hidden = failed.length === 0;
}

/** A failure that may not happen a second time. */
export class Outage extends Error {}

/** Shows why the work failed, unless it was called off. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Error) || error.name === "AbortError") return;
    if (error instanceof Outage) failed.push(work);
    showProblem(error.message);
  }
}

/** @param {string} id @param {() => unknown} action */
export function onClick(id, action) {
  byId(id).addEventListener("click", () => attempt(action));
}

onClick("retry", () => {
  const again = failed;
  clearProblem();
  again.forEach(attempt);
});

/** Work of which only the newest matters. */
export class Latest {
  #controller = new AbortController();

  /** Calls off what went before. */
  restart() {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}
