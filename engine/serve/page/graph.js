// Draws a game's review.

import { positionAt } from "./api.js";
import { byId, svg } from "./dom.js";
import { FAULTS, faultsOf } from "./review.js";
import { whiteShare } from "./score.js";

/** @import {GameRecord} from "./record.js" */
/** @import {Fault} from "./review.js" */

const WIDTH = 400;
const HEIGHT = 64;

/** @param {(share: number) => void} visit Gets how far through the game a click lies. */
export function connectGraph(visit) {
  const graph = byId("graph");
  graph.addEventListener("click", (event) => {
    const box = graph.getBoundingClientRect();
    visit((event.x - box.x) / box.width);
  });
}

/** @param {GameRecord} record */
function summary(record) {
  const { game, scores } = record;
  const total = game.history.length + 1;
  if (scores.length < total) return `Position ${scores.length} of ${total}…`;
  const faults = faultsOf(record);
  /** @param {Fault} kind @param {string} side */
  const count = (kind, side) =>
    faults.filter((fault, i) => fault === kind && positionAt(game, i).turn === side).length;
  const counts = FAULTS.map(
    (kind) => `${kind.plural} ${count(kind, "white")}–${count(kind, "black")}`,
  );
  return `${counts.join(", ")} (White–Black)`;
}

/** @param {GameRecord} record @param {number} ply Where the cursor stands. */
export function showGraph(record, ply) {
  const { game, scores } = record;
  byId("graph").toggleAttribute("hidden", scores.length === 0);
  byId("review-text").textContent = scores.length > 0 ? summary(record) : "";
  if (scores.length === 0) return;
  const x = (/** @type {number} */ at) => 4 + (at / Math.max(game.history.length, 1)) * (WIDTH - 8);
  const y = (/** @type {number} */ at) => 4 + (1 - whiteShare(scores[at])) * (HEIGHT - 8);
  const points = scores.map((_, at) => `L${x(at)} ${y(at)}`).join("");
  const dots = faultsOf(record).flatMap((fault, i) =>
    fault ? [svg("circle", { class: fault.name, cx: x(i + 1), cy: y(i + 1), r: 3.5 })] : [],
  );
  byId("graph").replaceChildren(
    svg("path", { class: "area", d: `M${x(0)} ${HEIGHT}${points}V${HEIGHT}z` }),
    svg("line", { x1: 0, x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
    svg("line", { class: "cursor", x1: x(ply), x2: x(ply), y1: 0, y2: HEIGHT }),
    ...dots,
  );
}
