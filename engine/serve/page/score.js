import { byId } from "./dom.js";

/** @import {Score} from "./api.js" */

/** White's share of the points, as the bar and the graph draw it. @param {Score} score */
export const whiteShare = (score) => 1 / (1 + Math.exp(-score.eval / 2.7));

/** @param {Score} score */
export function scoreText(score) {
  if (score.mate === 0) return score.eval > 0 ? "1-0" : "0-1";
  if (score.mate !== null) return `#${score.mate}`;
  if (score.ending) return "½";
  const size = Math.abs(score.eval).toFixed(Math.abs(score.eval) < 9.95 ? 1 : 0);
  return Number(size) === 0 ? size : (score.eval > 0 ? "+" : "−") + size;
}

/** @param {Score | undefined} score None leaves the bar blank. */
export function showScore(score) {
  const percent = score ? 100 * whiteShare(score) : 50;
  const text = score ? scoreText(score) : "";
  const bar = byId("bar");
  bar.classList.toggle("black-leads", percent < 50);
  bar.ariaValueNow = percent.toFixed(0);
  bar.ariaValueText = byId("bar-text").textContent = text;
  byId("bar-white").style.height = `${percent}%`;
  byId("line").textContent = [text, ...(score?.pv_san ?? [])].join(" ");
}
