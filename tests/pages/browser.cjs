// Drives the browser that BROWSER names, chromium or firefox, as found on the PATH.
// With SCREENSHOTS set to a folder, each page that is inspected leaves a picture there.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { after, before } = require("node:test");
const axe = require("axe-core");
const puppeteer = require("puppeteer-core");

const NAME = process.env.BROWSER === "firefox" ? "firefox" : "chromium";

/** @typedef {import("puppeteer-core").Viewport} Screen */
/** @type {Screen} */
const DESKTOP = { width: 1280, height: 800 };
/** @type {Screen} */
const PHONE = { width: 360, height: 740, hasTouch: true };

/** @type {import("puppeteer-core").Browser} */
let browser;

before(async () => {
  const executablePath = execFileSync("sh", ["-c", `command -v ${NAME}`], { encoding: "utf8" }).trim();
  // Chromium does not start as root with its sandbox.
  const args = NAME === "chromium" && process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  browser = await puppeteer.launch({ browser: NAME === "firefox" ? "firefox" : "chrome", executablePath, args, timeout: 120_000 });
});

after(() => browser?.close());

/** A page, used as a reader would use it. */
class Tab {
  /** @param {import("puppeteer-core").Page} page @param {Screen} screen */
  constructor(page, screen) {
    this.page = page;
    this.screen = screen;
  }

  /** Waits for a visible element that has the text. @param {string} selector */
  async find(selector, text = "") {
    const search = (/** @type {string} */ selector, /** @type {string} */ text) =>
      [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text) && node.checkVisibility());
    const found = await this.page.waitForFunction(search, { polling: 50 }, selector, text).catch(async (cause) => {
      throw new Error(`no ${selector} with "${text}" among ${JSON.stringify((await this.texts(selector)).slice(0, 9))}`, { cause });
    });
    return /** @type {import("puppeteer-core").ElementHandle<HTMLElement>} */ (found);
  }

  /** Clicks, or on a phone taps. @param {string} selector */
  async press(selector, text = "") {
    const target = await this.find(selector, text);
    await target.evaluate((node) => node.scrollIntoView({ block: "center" }));
    await (this.screen.hasTouch ? target.tap() : target.click());
  }

  /** @param {string} selector @param {string} text */
  async fill(selector, text) {
    await this.page.$eval(selector, (field) => field instanceof HTMLInputElement && (field.focus(), field.select()));
    await this.page.keyboard.press("Backspace");
    await this.page.keyboard.type(text);
  }

  /** @param {import("puppeteer-core").KeyInput[]} keys */
  async keys(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.$$eval(selector, (nodes) => nodes.map((node) => node.textContent));
  }

  /** Where an element lies in the window. @param {string} selector */
  async box(selector, text = "") {
    return (await this.find(selector, text)).evaluate((node) => {
      const { top, bottom, left, right, width, height } = node.getBoundingClientRect();
      return { top, bottom, left, right, width, height };
    });
  }

  /** @param {string} selector */
  async isInView(selector, text = "") {
    const { top, bottom } = await this.box(selector, text);
    return top >= 0 && bottom <= this.screen.height;
  }

  /** Follows an address within the page. @param {string} hash */
  go(hash) {
    return this.page.evaluate(
      (hash) => new Promise((done) => (addEventListener("hashchange", () => done(null), { once: true }), (location.hash = hash))),
      hash,
    );
  }

  back() {
    return this.page.evaluate(() => history.back());
  }

  /** Fails if the page scrolls sideways, or if axe finds a fault in either theme. @param {string} name */
  async inspect(name) {
    const overflow = await this.page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
    assert.ok(overflow <= 0, `${name} scrolls sideways`);
    if (!(await this.page.evaluate(() => "axe" in window))) await this.page.evaluate(axe.source);
    for (const theme of ["dark", "light"]) {
      await this.page.evaluate((theme) => (document.documentElement.style.colorScheme = theme), theme);
      if (process.env.SCREENSHOTS) {
        await this.page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${this.screen.width}-${theme}-${NAME}.png` });
      }
      const faults = await this.page.evaluate(async (theme) => {
        const { run } = /** @type {{axe: typeof axe}} */ (/** @type {unknown} */ (window)).axe;
        // Only the colours differ in the dark, and what is in a mock-up's frame is the agent's.
        const rules = theme === "dark" ? { runOnly: ["color-contrast"] } : { rules: { "target-size": { enabled: true } } };
        const { violations } = await run(document, { iframes: false, resultTypes: ["violations"], ...rules });
        return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
      }, theme);
      assert.deepEqual(faults, [], `${name}, ${theme}`);
    }
    await this.page.evaluate(() => (document.documentElement.style.colorScheme = ""));
  }
}

/**
 * Fails if the page throws, or if one from disk asks for anything that is not a file.
 * @param {string} url
 * @param {Screen} screen
 * @param {(tab: Tab) => Promise<void>} use
 */
async function visit(url, screen, use) {
  const page = await browser.newPage();
  /** @type {string[]} */
  const problems = [];
  // Firefox counts it as an error when the policy does its job on an image in a mock-up.
  page.on("pageerror", (error) => /Content-Security-Policy.*img-src/.test(String(error)) || problems.push(String(error)));
  if (url.startsWith("file:")) {
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()));
  }
  try {
    await page.setViewport(screen);
    await page.goto(url);
    assert.deepEqual(problems, []);
    await use(new Tab(page, screen));
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

module.exports = { DESKTOP, PHONE, Tab, visit };
