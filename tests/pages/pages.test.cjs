// Drives the review page and the site in Chromium, from disk. With SCREENSHOTS set to a folder,
// it leaves a picture of each view there.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");
const { HOSTILE, large, shop } = require("./project.cjs");

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

const project = shop();
const [site, review] = [project.site(), project.review()];
/** @type {Browser} */
let browser;

before(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
});

after(async () => {
  await browser?.close();
  project.remove();
});

/**
 * Fails if the page logs an error or asks for anything that is not a file.
 * @param {string} url
 * @param {BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} use
 */
async function visit(url, options, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()));
  try {
    await page.goto(url);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

/** @param {Page} page @param {string} name */
async function photograph(page, name, fullPage = true) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage });
}

/** @param {Page} page */
const titles = (page) => page.locator("#view [data-item]").allTextContents();

/** @param {Page} page @param {string} name */
async function openView(page, name) {
  await page.locator(`nav [data-view=${name}]`).click();
  await page.locator(`nav [data-view=${name}][aria-current]`).waitFor();
}

/** @type {Record<string, BrowserContextOptions>} */
const SCREENS = {
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
};

for (const [screen, options] of Object.entries(SCREENS)) {
  /** @param {Page} page @param {string} name */
  const inspect = async (page, name) => {
    await photograph(page, `${name}-${screen}`);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.equal(width, page.viewportSize()?.width, `${name} scrolls sideways`);
    const ground = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(Number(ground.match(/\d+/)) < 64, screen === "dark");
    assert.equal(await page.locator("img").count(), 0);
  };

  test(`every view fits and keeps hostile text as text: ${screen}`, async () => {
    await visit(review, options, async (page) => {
      await inspect(page, "review");
      assert.ok((await page.locator("h4").allTextContents()).includes(HOSTILE));
    });
    await visit(site, options, async (page) => {
      for (const name of ["decisions", "timeline", "chains"]) {
        await openView(page, name);
        await inspect(page, name);
        assert.ok((await titles(page)).includes(HOSTILE), name);
      }
      await page.getByRole("link", { name: HOSTILE }).click();
      await page.getByRole("heading", { name: HOSTILE }).waitFor();
      assert.equal(await page.title(), `${HOSTILE} · shop`);
      await page.locator("aside a").click();
      assert.equal(await page.locator(".line").textContent(), HOSTILE);
      await inspect(page, "hostile");
      await openView(page, "decisions");
      await page.getByRole("link", { name: "until the session ends" }).click();
      await page.locator(".detail").waitFor();
      await inspect(page, "decision");
      await openView(page, "files");
      await inspect(page, "files");
      await page.getByRole("link", { name: "src/client.py" }).click();
      await page.locator(".source").waitFor();
      await inspect(page, "file");
    });
  });
}

test("search and filters narrow the list, and survive a reload", () =>
  visit(site, {}, async (page) => {
    await page.getByLabel("Search").fill("BACKOFF latency");
    assert.deepEqual(await titles(page), ["Retry three times"]);
    await page.getByLabel("Search").fill("");
    await page.getByLabel("Kind").selectOption("lesson");
    assert.deepEqual(await titles(page), ["The gateway's sandbox ignores keys"]);
    await page.getByLabel("Kind").selectOption("");
    await page.getByLabel("Status").selectOption("active");
    await page.getByLabel("Path").fill("src/holds");
    await page.reload();
    assert.deepEqual((await titles(page)).sort(), ["Hold stock until the session ends", "Never hold stock for guests"]);
    await openView(page, "chains");
    assert.deepEqual([await page.locator("circle").count(), await page.locator("svg path").count()], [5, 4]);
  }));

test("the keyboard reaches a decision, its lines and the way back", () =>
  visit(site, {}, async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("round half");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Round half to even", level: 2 }).waitFor();
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Round half to even" }).focus();
    assert.match((await page.locator(".lit").allTextContents()).join(), /^ +exact = .*ROUND_HALF_EVEN\)$/);
    await page.goBack();
    await page.goBack();
    assert.equal(await page.locator("[data-item]:focus").textContent(), "Round half to even");
    await page.getByRole("button", { name: "Theme" }).press("Enter");
    assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
  }));

test("the keyboard folds a commit of the review page", () =>
  visit(review, {}, async (page) => {
    for (let links = await page.locator("nav a").count(); links >= 0; links--) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.equal(await page.locator("details:not([open])").count(), 1);
  }));

test("ten thousand decisions are searched in full and drawn a page at a time", async (context) => {
  const many = large();
  context.after(() => many.remove());
  await visit(many.site(), {}, async (page) => {
    assert.equal(await page.locator("#count").textContent(), "10,000 decisions");
    const [opened, searches] = await page.evaluate(() => {
      const field = /** @type {HTMLInputElement} */ (document.querySelector("[name=q]"));
      const search = (/** @type {string} */ words) => {
        const began = performance.now();
        field.value = words;
        field.dispatchEvent(new Event("input", { bubbles: true }));
        document.body.getBoundingClientRect();
        return Math.round(performance.now() - began);
      };
      return [Math.round(performance.getEntriesByType("navigation")[0].duration), ["l", "limit", "week", ""].map(search)];
    });
    context.diagnostic(`opened in ${opened} ms; searches took ${searches} ms`);
    await page.getByRole("button", { name: "Show more" }).click();
    assert.equal((await titles(page)).length, 100);
    await openView(page, "timeline");
    await photograph(page, "timeline-large", false);
    await page.locator(".bars a").first().click();
    await page.locator(".bars [aria-current]").waitFor();
    assert.equal((await titles(page)).at(-1), "Measure limit n0x");
    await openView(page, "decisions");
    await page.getByLabel("Search").fill("n4321x");
    assert.deepEqual(await titles(page), ["Measure limit n4321x"]);
  });
});
