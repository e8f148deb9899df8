// Drives the companion in Chromium: node browser.mjs BINARY [SCREENSHOT_FOLDER]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(new URL("../../.ci/", import.meta.url))("playwright-core");

const [binary, screenshots] = process.argv.slice(2).map((path) => resolve(path));
const folder = mkdtempSync(join(tmpdir(), "snowball-companion-"));
const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
const run = (/** @type {string} */ program, /** @type {string[]} */ ...args) =>
  execFileSync(program, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trim();
const write = (/** @type {string} */ text) => writeFileSync(join(folder, "screen.md"), text);

const box = (/** @type {string} */ text, grow = 1, colour = "#dde5f5") =>
  `<div style="flex: ${grow}; padding: 48px 12px; background: ${colour}">${text}</div>`;
const mockup = (/** @type {string} */ html) =>
  `\`\`\`html\n<div style="display: flex; gap: 8px">${html}</div>\n\`\`\``;
const SCREEN = `# How should the inbox be laid out?

Most people read it on a laptop, in short visits.

## Two panes

The list stays in view beside the open message.

Drawback: cramped on a phone.

${mockup(box("List") + box("Message", 2, "#eee"))}

## One column

A message opens in place of the list.

Drawback: going back costs a click for every message.

${mockup(box("List"))}

## A Table<Message>

\`\`\`
From   Subject
Shop   Your order
\`\`\`
`;

/** Stands for any other site. A mock-up must never reach it. */
let outsideRequests = 0;
const outside = createServer((_, response) => response.end(`${++outsideRequests}`));
await new Promise((done) => outside.listen(0, "127.0.0.1", () => done(undefined)));
const { port } = /** @type {import("node:net").AddressInfo} */ (outside.address());

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((entry) => join(entry, "chromium"))
  .find(existsSync);
const browser = await chromium.launch({ executablePath });
try {
  run("git", "init", "-q");
  write(SCREEN);
  const page = await browser.newPage({ viewport: { width: 1200, height: 720 } });
  page.on("pageerror", assert.ifError);
  const look = async (/** @type {string} */ name) =>
    screenshots && page.screenshot({ path: join(screenshots, `${name}.png`), fullPage: true });
  const firstMockup = page.frameLocator("iframe >> nth=0");
  const status = (/** @type {string} */ text) => page.getByRole("status").getByText(text).waitFor();

  await page.goto(run(binary, "companion", "show", "screen.md"));
  await firstMockup.getByText("Message").waitFor();
  const titles = await page.locator("h2").allTextContents();
  assert.deepEqual(titles, ["Two panes", "One column", "A Table<Message>"]);
  await look("options");

  await page.getByLabel("Your reason").fill("We all use laptops.");
  write(SCREEN.replace(">Message<", ">Reading pane<"));
  await firstMockup.getByText("Reading pane").waitFor();
  await page.getByRole("button", { name: "Two panes" }).click();
  await status("Recorded: Two panes");
  const { choice } = JSON.parse(run(binary, "companion", "wait", "--json"));
  assert.deepEqual([choice.option, choice.note], ["Two panes", "We all use laptops."]);
  assert.match(run(binary, "show", choice.id), /going back costs a click/);
  await page.emulateMedia({ colorScheme: "dark" });
  await look("chosen");

  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 375, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await look("narrow");

  write("No heading yet.");
  await status("must start with its question");
  const address = `http://127.0.0.1:${port}/`;
  const active = `<script>parent.document.title = "ran"</script><img src="${address}">`;
  write(`# Inert?\n\n## Yes\n\n${mockup(`${active}<a href="${address}">Link</a>`)}`);
  await firstMockup.getByText("Link").click();

  run(binary, "companion", "stop");
  await status("has stopped");
  assert.deepEqual([await page.title(), outsideRequests], ["Inert?", 0]);
  assert.ok(await firstMockup.getByText("Link").isVisible());
  assert.ok(await page.getByRole("button").isDisabled());
  await look("stopped");
  console.log("the companion works in Chromium", browser.version());
} finally {
  await browser.close();
  outside.close();
  // The server ends when its repository goes.
  rmSync(folder, { recursive: true });
}
