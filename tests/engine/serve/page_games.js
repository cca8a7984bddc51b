// No ordinary click loses a game or rewrites it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { PHONE, click, load, moves, page, pgn, press, run, see, seePiece } from "./browser.js";
import { settle, square, text, type, url } from "./browser.js";

const FOOLS_MATE = '[White "Ann"]\n[Black "Bob"]\n\n1. f3 e5 2. g4 Qh4# 0-1';
const RESIGNED = '[White "Ann"]\n[Black "Bob"]\n\n1. e4 e5 2. Qh5 Nc6 3. Qxf7+ 0-1';
const SHUFFLE = "1. e4 e5 2. Nf3 Qh4 3. Nxh4 Nc6 4. Nf3 Nb8 5. Nh4 Nc6 6. Nf3 Nb8 7. Nh4";

const seePlies = (count) =>
  page.waitForFunction((n) => document.querySelectorAll("#moves button").length === n, count);
const names = async () => [await text("#bottom-player"), await text("#top-player")];

async function loadAndReview(game) {
  await load(game);
  await see('#review-text:has-text("Blunders")');
  await settle();
}

/** Leaves the person, as White, to make the third move. */
async function playTwoMoves() {
  await page.selectOption("#level", "1");
  await click("g1", "f3");
  await seePlies(2);
  await click("b1", "c3");
  await seePlies(4);
  return moves();
}

async function isInView(selector) {
  const box = await page.locator(selector).boundingBox();
  return box.y >= 0 && box.y + box.height <= PHONE.height;
}

async function aReloadKeepsEverything() {
  await page.selectOption("#rating", "1200");
  await page.selectOption("#side", "black");
  await seePlies(1);
  await click("g8", "f6");
  await seePlies(3);
  await press("#theme");
  const state = async () => [
    await moves(),
    await names(),
    await page.locator("select[id]").evaluateAll((all) => all.map((one) => one.value)),
    await page.getAttribute("html", "data-theme"),
  ];
  const before = await state();
  await page.reload();
  await see("#board .movable");
  assert.deepEqual(await state(), before);
  await page.goto(`${url}/icon.svg`);
  await page.goBack();
  await see("#board .movable");
  assert.deepEqual(await state(), before);
}

async function aGameKeptByVersionOneOpens() {
  const saved = readFileSync(new URL("page-state-1.json", import.meta.url), "utf8");
  await page.goto(`${url}/icon.svg`);
  await page.evaluate(
    (value) => (sessionStorage.clear(), localStorage.setItem("plykiln", value)),
    saved,
  );
  await page.goto(url);
  await seePiece("e5", "p");
  assert.deepEqual(await moves(), ["e4", "e5"]);
  assert.equal(await page.inputValue("#side"), "both");
}

async function aSideLineDoesNotReplaceTheGame() {
  const game = await playTwoMoves();
  await press("#show-analysis");
  await press("#first");
  await click("a2", "a3");
  await seePiece("a3", "P");
  await press("#show-play");
  await see(square("a2", '[data-piece="P"]'));
  assert.match(await pgn(), new RegExp(`1\\. Nf3 ${game[1]} 2\\. Nc3`));
}

async function pickersApplyToTheNextGame() {
  const game = await playTwoMoves();
  const players = await names();
  await page.selectOption("#side", "black");
  await page.selectOption("#level", "2");
  await see(square("a1", ".movable"));
  assert.deepEqual([await moves(), await names()], [game, players]);
  assert(await page.isVisible("#next-game-note"));
  await press("#resign");
  assert.match(await pgn(), /White "You".*Black "nnue, level 1".*Result "0-1"/s);
  await press("#new-game");
  await seePlies(1);
  assert.deepEqual(await names(), ["You", "nnue, level 2"]);
  assert(await page.isHidden("#next-game-note"));
}

async function aLoadedGameStaysAsLoaded() {
  await loadAndReview(RESIGNED);
  const before = await pgn();
  await press("#show-play");
  await settle();
  assert.equal(await text("#status"), "Black wins");
  assert.equal(await pgn(), before);
  await press("#show-analysis");
  await see("#graph circle.blunder");
  await press("#previous");
  await press("#play-from-here");
  await see('#bottom-player:text-is("You")');
  assert.equal((await moves()).length, 4);
}

async function aNewGameAndALoadCanBeUndone() {
  const game = await playTwoMoves();
  await press("#new-game");
  await seePlies(0);
  await press("#undo");
  await seePlies(4);
  await loadAndReview(RESIGNED);
  await press("#earlier-game");
  await see("#board .movable");
  assert.deepEqual(await moves(), game);
  await press("#earlier-game");
  await see('#bottom-player:text-is("Ann")');
}

async function aFenStaysOnTheBoard() {
  await load("4k3/8/8/8/8/8/4P3/4K3 b - - 0 1");
  await see(square("e8", ".movable"));
  assert.deepEqual(await moves(), []);
}

async function thePromotionChooserWaitsForATap() {
  await page.setViewportSize(PHONE);
  await load("8/2P5/8/k7/8/7K/8/8 w - - 0 1");
  await see(square("c7", ".movable"));
  await press("#flip");
  await page.evaluate(() => scrollTo(0, 0));
  for (const name of ["c7", "c8"]) await page.tap(square(name));
  await settle();
  await page.tap('#promotion[open] [aria-label="rook"]');
  await seePiece("c8", "R");
}

async function marksAgreeWithTheGraph() {
  await loadAndReview("1.e4 e5 2.Nf3 Nc6 3.Bc4 Nd4 4.Nxe5 Qg5 5.Nxf7 Qxg2 6.Rf1 Qxe4+");
  const [list, path] = await page.evaluate(() => [
    [...document.querySelectorAll("#moves button")].map((button) => button.textContent),
    document.querySelector("#graph .area").getAttribute("d"),
  ]);
  const shares = [...path.matchAll(/L\S+ ([\d.]+)/g)].map(([, y]) => 1 - (y - 4) / 56);
  list.forEach((move, i) => {
    const loss = (i % 2 ? -1 : 1) * (shares[i] - shares[i + 1]);
    assert.equal(move.includes("?"), loss >= 0.07, `${move} loses ${loss}`);
  });
  assert.match(list[6], /^Nxe5\?/);
}

async function anUnclaimedRepetitionChangesNothing() {
  await loadAndReview(`${SHUFFLE} Nc6 8. Nf3 d6 1-0`);
  assert.deepEqual(
    (await moves()).slice(5).filter((move) => move.includes("?")),
    [],
  );
  await load(`${SHUFFLE} 0-1`);
  await seePlies(13);
  assert.equal(await text("#status"), "Black wins");
  assert.match(await pgn(), /Result "0-1".*Nh4\s0-1/s);
}

async function aFailureIsToldAndCanBeRetried() {
  await page.selectOption("#opponent", "human");
  await page.selectOption("#level", "1");
  const gateway = (route) =>
    route.fulfill({ status: 502, contentType: "text/html", body: "<html>" });
  await page.route("**/move?*", gateway, { times: 1 });
  await click("e2", "e4");
  await see('#problem:has-text("HTTP 502")');
  assert.equal(await text("#status"), "The engine has not moved");
  await press("#retry");
  await seePlies(2);

  await press("#show-analysis");
  await see(".opinion:first-child li");
  await see(".opinion:last-child li");
  await page.route("**/policy?*", (route) => route.abort());
  await press("#first");
  await see('#problem:text-is("The server does not answer.")');
  assert.equal(await page.locator(".opinion li").count(), 0);
  await page.unroute("**/policy?*");
  await press("#retry");
  await see(".opinion li");
}

async function aPhoneShowsWhatALoadDid() {
  await page.setViewportSize(PHONE);
  await load("4k3/8/8/8/8/4P3/4K3 w - - 0 1");
  await see('#load-problem:has-text("rank")');
  assert(await isInView("#load-problem"));
  await loadAndReview(FOOLS_MATE);
  for (const part of ["#board", "#status", "#previous", "#last"])
    assert(await isInView(part), part);
}

async function theDefaultOpponentVariesItsOpenings() {
  await page.selectOption("#side", "black");
  const seen = new Set();
  for (let game = 0; game < 30 && seen.size < 2; game++) {
    await see("#board .movable");
    await seePlies(1);
    seen.add((await moves())[0]);
    await Promise.all([page.waitForResponse(/\/(move|policy)\?/), press("#new-game")]);
  }
  assert.equal(seen.size, 2);
}

async function theGameStaysWholeInASideLine() {
  await loadAndReview(FOOLS_MATE);
  await page.click('#moves button:text-is("e5")');
  await type("e4");
  await type("Nc6");
  assert.deepEqual(await page.locator("#moves .side-line button").allTextContents(), ["e4", "Nc6"]);
  assert.match(await text("#moves li:nth-child(2)"), /g4\?\?Qh4#/);
  assert(await page.isVisible("#graph"));
  assert.doesNotMatch(await pgn(), /Ann|Bob|0-1/);
  await press("#review");
  await see('#moves button:text-is("g4??")');
  for (const left of [5, 4]) {
    await press("#undo");
    await seePlies(left);
  }
  await type("d4");
  await page.focus("#main-line");
  await page.keyboard.press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.id), "next");
  assert.match(await pgn(), /White "Ann".*Qh4# 0-1/s);
}

async function aMoveMayBeTypedWithItsNumber() {
  await page.selectOption("#side", "both");
  for (const [plies, move] of ["1.e4", "1... e5", "2. Nf3"].entries()) {
    await page.fill("#typed-move", move);
    await page.keyboard.press("Enter");
    await seePlies(plies + 1);
  }
}

async function theOpponentBoxNamesTheNetThatPlays() {
  await page.selectOption("#rating", "1400");
  await see('#top-player:text-is("human at 1400")');
  assert.equal(await page.inputValue("#opponent"), "human");
  await page.selectOption("#opponent", "nnue");
  await see('#top-player:text-is("nnue, level 4")');
}

async function aLinkMayCarryAQuery() {
  await page.goto(`${url}/?utm_source=a&utm_source=b&%00`);
  await seePiece("e2", "P");
}

// Needs a file of real exports, with blank lines between the games.
async function realExportsComeBackWhole() {
  const games = readFileSync(process.env.PLYKILN_GAMES, "utf8").split(/^(?=\[Event )/m);
  const played = (game) =>
    game
      .replace(/^\[.*$|\{[^}]*\}|\([^)]*\)|\d+\.+|[?!]/gm, " ")
      .trim()
      .split(/\s+/);
  const tag = (game, name) => game.match(`\\[${name} "(.*)"`)[1];
  for (const game of games) {
    await load(game);
    await seePlies(played(game).length - 1);
    await see(`#bottom-player:has-text("${tag(game, "White")}")`);
    const written = await pgn();
    assert.deepEqual(played(written), played(game));
    for (const name of ["White", "BlackElo", "Result"])
      assert.equal(tag(written, name), tag(game, name));
  }
}

await (process.env.PLYKILN_GAMES
  ? run(realExportsComeBackWhole)
  : run(
      aReloadKeepsEverything,
      aGameKeptByVersionOneOpens,
      aSideLineDoesNotReplaceTheGame,
      pickersApplyToTheNextGame,
      aLoadedGameStaysAsLoaded,
      aNewGameAndALoadCanBeUndone,
      aFenStaysOnTheBoard,
      thePromotionChooserWaitsForATap,
      marksAgreeWithTheGraph,
      anUnclaimedRepetitionChangesNothing,
      aFailureIsToldAndCanBeRetried,
      aPhoneShowsWhatALoadDid,
      theDefaultOpponentVariesItsOpenings,
      theGameStaysWholeInASideLine,
      aMoveMayBeTypedWithItsNumber,
      theOpponentBoxNamesTheNetThatPlays,
      aLinkMayCarryAQuery,
    ));
