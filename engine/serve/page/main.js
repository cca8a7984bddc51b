// Ties the page's controls to the table.

import { get, judgeOf, lineOf } from "./api.js";
import { Display } from "./display.js";
import { attempt, byId, control, onClick } from "./dom.js";
import { Pickers } from "./pickers.js";
import { newRecord } from "./record.js";
import { recall, remember } from "./storage.js";
import { Table, firstState } from "./table.js";
import { connectTransfer, recordFrom } from "./transfer.js";

const { dataset } = document.documentElement;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
}

/** @param {Table} table @param {Pickers} pickers */
async function newGame(table, pickers) {
  const game = await get("game", { position: "startpos" });
  table.state.flipped = pickers.seats.side === "black";
  table.start(newRecord(game, pickers.seats), false);
  scrollTo(0, 0);
}

/** @param {Table} table @param {Pickers} pickers */
function connectButtons(table, pickers) {
  const { state } = table;
  onClick("show-play", () => table.setAnalysing(false));
  onClick("show-analysis", () => table.setAnalysing(true));
  onClick("first", () => table.visit(0));
  onClick("previous", () => table.visit(state.ply - 1));
  onClick("next", () => table.visit(state.ply + 1));
  onClick("last", () => table.visit(Infinity));
  onClick("undo", () => table.undo?.());
  onClick("flip", () => table.flip());
  onClick("resign", () => table.resign());
  onClick("main-line", () => table.returnToGame());
  onClick("earlier-game", () => table.bringBack());
  onClick("new-game", () => newGame(table, pickers));
  onClick("review", () => table.review(judgeOf(table.nets)?.name ?? ""));
  onClick("play-from-here", async () =>
    table.start(recordFrom(await get("game", lineOf(table.shown, state.ply)), pickers), false),
  );
}

/** @param {Table} table */
function connectKeyboard(table) {
  /** @type {Record<string, string>} */
  const buttons = {
    ArrowLeft: "previous",
    ArrowRight: "next",
    Home: "first",
    End: "last",
    f: "flip",
    u: "undo",
  };
  addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !buttons[event.key]) return;
    event.preventDefault();
    byId(buttons[event.key]).click();
  });
  byId("typed").addEventListener("submit", (event) => {
    event.preventDefault();
    const input = control("typed-move");
    const move = input.value.replace(/[\s,]/g, "").replace(/^\d*[.…]+/, "");
    input.value = "";
    if (move) attempt(() => table.play(move));
  });
}

async function main() {
  const saved = recall();
  if (saved?.theme) dataset.theme = saved.theme;
  const [{ nets }, game] = await Promise.all([get("nets"), get("game", { position: "startpos" })]);
  const pickers = new Pickers(nets, () => attempt(() => table.reseat(pickers.seats)));
  if (saved) pickers.seats = saved.pickers;
  const save = () => {
    byId("unsaved").hidden = remember({
      table: table.state,
      pickers: pickers.seats,
      theme: dataset.theme,
    });
  };
  /** @type {Table} */
  const table = new Table(nets, saved?.table ?? firstState(newRecord(game, pickers.seats)), {
    all: () => (display.show(), save()),
    record: () => (display.showRecord(), save()),
  });
  const display = new Display(table, pickers);
  onClick("theme", () => (switchTheme(), save()));
  connectButtons(table, pickers);
  connectKeyboard(table);
  connectTransfer(table, pickers);
  table.resume();
  const { scores, game: kept } = table.state.record;
  if (scores.length > 0 && scores.length <= kept.history.length) byId("review").click();
}

attempt(main);
