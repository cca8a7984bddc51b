// Uses the board as a person would.
import assert from "node:assert/strict";
import {
  click,
  drag,
  load,
  moves,
  page,
  press,
  run,
  see,
  seePiece,
  square,
  type,
} from "./browser.js";

async function playTheEngine() {
  await see(square("g1", ".movable"));
  await press(square("g1"));
  const targets = await page
    .locator("#board .target")
    .evaluateAll((all) => all.map((one) => one.dataset.square));
  assert.deepEqual(targets, ["f3", "h3"]);
  await press(square("f3"));
  await see("#moves button:nth-of-type(2)");
  await see("#bar-text:not(:empty)");
  await press("#undo");
  await seePiece("g1", "N");
  assert.deepEqual(await moves(), []);

  await page.selectOption("#opponent", "rated");
  await page.selectOption("#rating", "1400");
  await page.selectOption("#side", "black");
  await see("#moves button");
  assert.equal(await page.textContent("#top-player"), "rated at 1400");
  await press("#resign");
  await see('#status:text-is("White wins by resignation")');
}

async function playAGameToMate() {
  await page.selectOption("#side", "both");
  await press("#new-game");
  await drag("e2", "e4");
  await click("d7", "d5");
  await see(square("d5", ".last"));
  await page.focus(square("e2"));
  for (const key of ["ArrowUp", "ArrowUp", "Enter", "ArrowUp", "ArrowLeft", "Enter"])
    await page.keyboard.press(key);
  await seePiece("d5", "P");
  for (const move of ["c6", "dxc6", "f6", "cxb7", "a6"]) await type(move);
  await click("b7", "a8");
  await press('#promotion [aria-label="knight"]');
  await seePiece("a8", "N");
  await press("#undo");
  await drag("b7", "a8");
  await press('#promotion [aria-label="queen"]');
  await seePiece("a8", "Q");
  for (const move of ["Qc7", "Nh3", "Qd7", "Be2", "Qd8"]) await type(move);
  await drag("e1", "g1");
  await seePiece("f1", "R");
  for (const move of ["Bd7", "a3", "g5"]) await type(move);
  await click("e2", "h5");
  await see('#status:text-is("White wins by checkmate")');
  await see(square("e8", ".check"));
  await see('#bar-text:text-is("1-0")');

  await press("#transfer summary");
  await press("#show-pgn");
  await page.waitForFunction(() => document.querySelector("#text").value);
  assert.match(await page.inputValue("#text"), /5\. bxa8=Q\s.*8\. O-O\s.*10\. Bh5#\s1-0/s);
}

async function analyseAPastedGame() {
  const markup = "<img src=x onerror=alert(1)><b>";
  await load(
    `[Event "${markup}"]\n[White "${markup}"]\n\n1. f3 e5 {a comment} 2. g4 (2. e4) Qh4# 0-1`,
  );
  await see('#review-text:has-text("Blunders")');
  assert.equal(await page.textContent("#bottom-player"), markup);
  assert.equal(await page.textContent("#event"), markup);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal((await moves())[2], "g4??");
  await see("#graph circle.blunder");

  await page.keyboard.press("Home");
  await seePiece("f2", "P");
  for (const board of ["#board", ".opinion:first-child", ".opinion:last-child"])
    await see(`${board} .arrow`);
  await page.selectOption("#overlay", "from");
  await see("#board .heat");
  assert.equal(await page.locator("#board .heat").count(), 10);
  await click("d2", "d4");
  await seePiece("d4", "P");
  await press("#main-line");
  await seePiece("d2", "P");
  assert.equal(await page.locator("#moves li:not(.side-line) button").count(), 4);
}

async function tapOnAPhone() {
  await load("k7/8/1K6/8/8/8/8/2Q5 w - - 0 40");
  await seePiece("c1", "Q");
  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  for (const name of ["c1", "c7"]) await page.tap(square(name));
  await see('#status:text-is("Draw by stalemate")');
}

await run(async function playAndAnalyse() {
  await playTheEngine();
  await playAGameToMate();
  await analyseAPastedGame();
  await tapOnAPhone();
});
