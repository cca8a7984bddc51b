// Ties the page's controls to the table.

import { get, lineOf, positionAt, readPgn } from "./api.js";
import { byId, control, html, onClick, report } from "./dom.js";
import { Table } from "./table.js";

const LOOKS_LIKE_FEN = /^(\w+\/){7}\w+( |$)/;

/** @param {Table} table */
async function loadText(table) {
  const text = control("text").value.trim();
  if (LOOKS_LIKE_FEN.test(text)) return table.start(await get("game", { position: text }));
  const game = await readPgn(text);
  table.setAnalysing(true);
  table.start(game, game.tags);
  if (game.more_games) byId("problem").textContent = "Only the first game was loaded.";
  await table.review();
}

/** @param {Table} table @returns {Promise<string>} */
const writePgn = (table) => get("pgn", { ...lineOf(table.game), ...table.tags() });

/** @param {Table} table */
async function savePgn(table) {
  const url = URL.createObjectURL(new Blob([await writePgn(table)]));
  html("a", { href: url, download: "plykiln.pgn" }).click();
  URL.revokeObjectURL(url);
}

/** @param {string} text */
function offerText(text) {
  control("text").value = text;
  control("text").select();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
}

/** @param {Table} table */
async function newGame(table) {
  const game = await get("game", { position: "startpos" });
  table.flipped = control("side").value === "black";
  table.start(game);
}

/** @param {Table} table */
function connectButtons(table) {
  onClick("show-play", () => table.setAnalysing(false));
  onClick("show-analysis", () => table.setAnalysing(true));
  onClick("theme", switchTheme);
  onClick("first", () => table.visit(0));
  onClick("previous", () => table.visit(table.ply - 1));
  onClick("next", () => table.visit(table.ply + 1));
  onClick("last", () => table.visit(Infinity));
  onClick("undo", () => table.undo());
  onClick("flip", () => table.flip());
  onClick("resign", () => table.resign());
  onClick("main-line", () => table.returnToGame());
  onClick("new-game", () => newGame(table));
  onClick("review", () => table.review());
  onClick("load", () => loadText(table));
  onClick("show-fen", () => offerText(positionAt(table.game, table.ply).fen));
  onClick("show-pgn", async () => offerText(await writePgn(table)));
  onClick("save-pgn", () => savePgn(table));
  byId("overlay").addEventListener("change", () => table.show());
  byId("side").addEventListener("change", () => {
    if (table.flipped !== (control("side").value === "black")) table.flip();
  });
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
    const move = input.value.replace(/[\s,]/g, "");
    input.value = "";
    if (move) report(table.play(move));
  });
}

async function main() {
  const [{ nets }, game] = await Promise.all([get("nets"), get("game", { position: "startpos" })]);
  const table = new Table(nets, game);
  connectButtons(table);
  connectKeyboard(table);
  table.start(game);
}

report(main());
