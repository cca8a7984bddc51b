import { get, lineOf } from "./api.js";
import { control } from "./dom.js";

/** @import {Color, Game, Net, Tags} from "./api.js" */

const LEVELS = 8;
const DEFAULT_LEVEL = 4;
const RATINGS = [1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400];
/** A net that samples its first moves does not play the same game every time. */
const SAMPLED_PLIES = 6;

/** The pickers that say who plays whom, and the engine that they describe. */
export class Opponent {
  /** @param {Net[]} nets @param {() => void} onChange */
  constructor(nets, onChange) {
    this.nets = nets;
    control("opponent").append(...nets.map((net) => new Option(net.name, net.name)));
    for (let level = 1; level <= LEVELS; level++)
      control("level").append(new Option(String(level)));
    control("level").value = String(DEFAULT_LEVEL);
    control("rating").append(
      new Option("Off: use the level", ""),
      ...RATINGS.map((elo) => new Option(String(elo))),
    );
    for (const id of ["opponent", "side", "level", "rating"]) {
      control(id).addEventListener("change", () => {
        this.#enablePickers();
        onChange();
      });
    }
    this.#enablePickers();
  }

  /** The net that would imitate a rating: the chosen one, or the one that it hands over to. */
  #ratedNet() {
    const rated = this.nets.filter((net) => net.ratings).map((net) => net.name);
    return [control("opponent").value, "human"].find((name) => rated.includes(name));
  }

  #enablePickers() {
    const rating = control("rating");
    rating.disabled = !this.#ratedNet();
    rating.title = rating.disabled ? "This needs a net that sees ratings" : "";
    if (rating.disabled) rating.value = "";
    control("level").disabled = rating.value !== "";
  }

  /** @param {Color} color */
  plays(color) {
    return ![color, "both"].includes(control("side").value);
  }

  /** @returns {Tags} */
  tags() {
    const rating = control("rating").value;
    const name = rating
      ? `${this.#ratedNet()} at ${rating}`
      : `${control("opponent").value}, level ${control("level").value}`;
    return { White: this.plays("white") ? name : "You", Black: this.plays("black") ? name : "You" };
  }

  /** @param {Game} game @param {AbortSignal} signal @returns {Promise<string>} */
  async choose(game, signal) {
    const rating = control("rating").value;
    const question = {
      ...lineOf(game),
      net: control("opponent").value,
      [rating ? "rating" : "level"]: rating || control("level").value,
      temperature: rating ? 1 : game.history.length < SAMPLED_PLIES ? 0.5 : 0,
      seed: Math.floor(Math.random() * 2 ** 31),
    };
    return (await get("move", question, signal)).move;
  }
}
