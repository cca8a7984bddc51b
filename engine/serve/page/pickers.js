import { control } from "./dom.js";

/** @import {Net} from "./api.js" */
/** @import {Seats} from "./record.js" */

const LEVELS = 8;
const DEFAULT_LEVEL = 4;
const RATINGS = [800, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400, 2600, 2800];
const IDS = { net: "opponent", side: "side", level: "level", rating: "rating" };

/** The controls that say who will play the next game. */
export class Pickers {
  /** @param {Net[]} nets @param {() => void} onChange */
  constructor(nets, onChange) {
    this.rated = nets.filter((net) => net.ratings).map((net) => net.name);
    control("opponent").append(...nets.map((net) => new Option(net.name, net.name)));
    for (let level = 1; level <= LEVELS; level++)
      control("level").append(new Option(String(level)));
    control("level").value = String(DEFAULT_LEVEL);
    control("rating").append(
      new Option("Off: use the level", ""),
      ...RATINGS.map((elo) => new Option(String(elo))),
    );
    control("rating").disabled = this.rated.length === 0;
    control("rating").title = this.rated.length === 0 ? "This needs a net that sees ratings" : "";
    for (const id of Object.values(IDS)) {
      control(id).addEventListener("change", () => {
        this.#agree(id);
        onChange();
      });
    }
  }

  /** @returns {Seats} */
  get seats() {
    const values = Object.entries(IDS).map(([key, id]) => [key, control(id).value]);
    return /** @type {Seats} */ (Object.fromEntries(values));
  }

  /** A value that the server no longer offers is passed over. */
  set seats(seats) {
    for (const [key, id] of Object.entries(IDS)) {
      const picker = control(id);
      const before = picker.value;
      picker.value = seats[/** @type {keyof Seats} */ (key)];
      if (!picker.value) picker.value = before;
    }
    this.#agree("opponent");
  }

  /** Only a net that sees ratings plays at one. @param {string} changed The picker that has its way. */
  #agree(changed) {
    const [opponent, rating] = [control("opponent"), control("rating")];
    if (rating.value && !this.rated.includes(opponent.value)) {
      if (changed === "rating")
        opponent.value = this.rated.includes("human") ? "human" : this.rated[0];
      else rating.value = "";
    }
    control("level").disabled = rating.value !== "";
  }
}
