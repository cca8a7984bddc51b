// A browser on the board, for scripts that are run as: node SCRIPT CHROMIUM URL [CASE...]
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [executablePath, address, ...chosen] = process.argv.slice(2);
export const url = address;
export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 390, height: 780 };
export let page;
const pending = new Set();

export const square = (name, more = "") => `#board [data-square="${name}"]${more}`;
export const see = (selector) => page.locator(selector).first().waitFor({ state: "attached" });
export const seePiece = (name, letter) => see(square(name, `[data-piece="${letter}"]`));
export const press = (selector) => page.click(selector, { force: true });
export const moves = () => page.locator("#moves button").allTextContents();

export async function centre(name) {
  const box = await page.locator(square(name)).boundingBox();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

export async function click(from, to) {
  await see(square(from, ".movable"));
  for (const name of [from, to]) await page.mouse.click(...(await centre(name)));
}

export async function drag(from, to) {
  await see(square(from, ".movable"));
  await page.mouse.move(...(await centre(from)));
  await page.mouse.down();
  await page.mouse.move(...(await centre(to)));
  await page.mouse.up();
}

export async function type(move) {
  await page.fill("#typed-move", move);
  await page.keyboard.press("Enter");
  await see(`#moves [aria-current="true"]:text-is("${move}")`);
}

export async function load(text) {
  await page.evaluate(() => (document.querySelector("#transfer").open = true));
  await page.fill("#text", text);
  await press("#load");
}

export const text = (selector) => page.textContent(selector);

/** Until the page has asked nothing of the server for a while. */
export async function settle() {
  for (let quiet = 0; quiet < 5; quiet = pending.size > 0 ? 0 : quiet + 1)
    await page.waitForTimeout(40);
}

export async function pgn() {
  await page.evaluate(() => {
    document.querySelector("#transfer").open = true;
    document.querySelector("#text").value = "";
  });
  await press("#show-pgn");
  await page.waitForFunction(() => document.querySelector("#text").value);
  return page.inputValue("#text");
}

async function runCase(browser, steps) {
  const context = await browser.newContext({
    viewport: DESKTOP,
    hasTouch: true,
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(Number(process.env.PLYKILN_PAGE_TIMEOUT_MS ?? 120_000));
  page = await context.newPage();
  const complaints = [];
  // The browser logs every refusal by the server, and the cases ask for some.
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      complaints.push(message.text());
  });
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  pending.clear();
  page.on("request", (request) => pending.add(request));
  for (const end of ["requestfinished", "requestfailed"])
    page.on(end, (request) => pending.delete(request));
  try {
    await page.goto(url);
    await see(square("e2", ".movable"));
    await steps();
    assert.equal(await text("#problem"), "");
    assert.deepEqual(complaints, []);
  } catch (error) {
    console.error((await page.innerText("body")).replace(/\s+/g, " "));
    console.error(`FAILED ${steps.name}:`, error.message, complaints);
    process.exitCode = 1;
  }
  await context.close();
}

/** Each case gets a browser profile of its own. */
export async function run(...cases) {
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    for (const steps of cases)
      if (chosen.length === 0 || chosen.includes(steps.name)) await runCase(browser, steps);
  } finally {
    await browser.close();
  }
}
