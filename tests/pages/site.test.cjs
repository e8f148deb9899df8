// The site, opened from disk.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, test } = require("node:test");
const { DESKTOP, PHONE, visit } = require("./browser.cjs");
const { HOSTILE, LONG_TITLE, crowded, large, shop } = require("./project.cjs");

/** @import { Tab } from "./browser.cjs" */

const small = shop();
const shopSite = small.site();
const { project, first, typo } = crowded();
const site = project.site();
const limits = `${site}#file?name=src/limits.py`;

after(() => [small, project].forEach((each) => each.remove()));

const titles = (/** @type {Tab} */ tab) => tab.texts("#view [data-item]");
const line = (/** @type {number} */ number) => `.line[data-number="${number}"]`;
const onLine = (/** @type {Tab} */ tab, /** @type {number} */ number) => tab.texts(`${line(number)} + .panel .note > a`);

/** @param {Tab} tab @param {string} name */
async function openView(tab, name) {
  await tab.press(`nav [data-view=${name}]`);
  await tab.find(`nav [data-view=${name}][aria-current]`);
}

for (const screen of [DESKTOP, PHONE]) {
  test(`every view fits, is accessible and keeps hostile text as text: ${screen.width}`, () =>
    visit(shopSite, screen, async (tab) => {
      for (const name of ["decisions", "timeline", "chains"]) {
        await openView(tab, name);
        await tab.inspect(name);
        assert.ok((await titles(tab)).includes(HOSTILE), name);
      }
      await tab.press("#view a", HOSTILE);
      await tab.find(".detail h2", HOSTILE);
      await tab.find(".prose", "<img src=x");
      assert.equal(await tab.page.title(), `${HOSTILE} · shop`);
      await tab.inspect("decision");
      await tab.press(".facts a");
      await tab.find(".line", HOSTILE);
      assert.deepEqual(await tab.texts("img"), []);
      await openView(tab, "files");
      await tab.inspect("files");
    }));

  test(`a line names its own decisions, in force first, by click or touch: ${screen.width}`, () =>
    visit(limits, screen, async (tab) => {
      await tab.find(".source");
      const drift = await tab.page.$$eval(".marked", (runs) =>
        runs.map((run) => Math.abs(run.children[0].getBoundingClientRect().top - run.children[1].getBoundingClientRect().top)),
      );
      assert.ok(drift.length > 50 && Math.max(...drift) < 2, `labels are ${Math.max(...drift)} px from their lines`);
      await tab.press(line(45));
      await tab.find(".panel");
      const named = await onLine(tab, 45);
      assert.deepEqual(named.slice(0, 2).sort(), project.titles("why", "src/limits.py:45"));
      assert.deepEqual(named.slice(2).sort(), ["Keep baskets in a file", "Keep baskets in memory"]);
      assert.ok(await tab.isInView(".panel .note"));
      await tab.inspect("line");
      await tab.press(".label", "Measure shelf 47");
      await tab.find(".panel", "Line 47");
      assert.deepEqual(await tab.texts(".panel .note > a"), ["Measure shelf 47"]);
    }));
}

test("the keyboard opens and closes a line's decisions", () =>
  visit(limits, DESKTOP, async (tab) => {
    await tab.find(".source");
    await tab.keys("j", "j", "Enter");
    assert.deepEqual(await onLine(tab, 2), ["Measure shelf 2"]);
    await tab.keys("Tab");
    await tab.find("a:focus", "Measure shelf 2");
    await tab.keys("Escape", "Tab", "Enter");
    assert.deepEqual(await tab.texts(".panel .note > a"), ["Measure shelf 3"]);
  }));

test("separate ranges stay apart, and changed or deleted code is said to be so", () =>
  visit(limits, DESKTOP, async (tab) => {
    await tab.press(line(71));
    await tab.find(".panel", "has changed since");
    await tab.press(line(70));
    assert.doesNotMatch((await tab.texts(".panel")).join(), /changed/);
    assert.deepEqual(await tab.texts(`.marked ${line(61)}`), []);
    await tab.press("summary", "whose code here is gone");
    await tab.press(".notes a", "Export to a spreadsheet");
    await tab.find(".detail", "The code that this decision was about is gone");
    await tab.go("decisions?q=Pair");
    await tab.press("#view a", "Pair the shelves");
    await tab.find(".detail");
    assert.deepEqual(await tab.texts(".lines a"), ["60", "62"]);
    await tab.press(".lines a", "62");
    await tab.find(".panel", "Pair the shelves");
    assert.ok(await tab.isInView(line(62)));
  }));

test("the path filter agrees with why", () =>
  visit(site, DESKTOP, async (tab) => {
    for (const target of ["hooks/", "./hooks", "hooks/push.sh", "src/hooks", "src/limits.py:45", "src/limits.py#L60-L71"]) {
      await tab.fill("[name=path]", target);
      assert.deepEqual((await titles(tab)).sort(), project.titles("why", "--all", target), target);
    }
    await tab.fill("[name=path]", "hooks/");
    assert.deepEqual((await titles(tab)).sort(), ["Hooks are shell scripts", "Run hooks/push.sh by hand"]);
    await tab.fill("[name=path]", "hook");
    assert.deepEqual(await titles(tab), []);
    assert.deepEqual(await tab.page.$$eval("#paths option", (all) => all.map(({ value }) => value).sort()), ["hooks", "hooks-old/", "hooks/"]);
  }));

test("search finds words, a file by its name, and an ADR by its number", () =>
  visit(site, DESKTOP, async (tab) => {
    await tab.fill("[name=q]", "BROKER trial");
    assert.deepEqual(await titles(tab), ["Poll the queue"]);
    for (const number of ["ADR-8", "adr 0008", "8"]) {
      await tab.fill("[name=q]", number);
      assert.equal((await titles(tab))[0], "Store times in UTC", number);
    }
    await tab.fill("[name=q]", "limits.py");
    assert.ok((await titles(tab)).includes("Receipts are numbered"));
    await tab.press(".named-files a", "src/limits.py");
    await tab.find(".source");
    await openView(tab, "files");
    assert.deepEqual(await titles(tab), ["src/limits.py"]);
  }));

test("the filter for what is in force leaves out what ended, and survives a reload", () =>
  visit(site, DESKTOP, async (tab) => {
    await tab.page.select("[name=status]", "in-force");
    await tab.fill("[name=q]", "keep basket");
    await tab.page.reload();
    assert.deepEqual(await titles(tab), [LONG_TITLE]);
    await tab.fill("[name=q]", "spreadsheet");
    assert.deepEqual(await titles(tab), []);
  }));

test("a link outlives a rewording, and a short id is enough", async () => {
  for (const hash of [`decision?id=${typo}`, `decision?id=${typo.slice(0, 8)}`, typo.slice(0, 8), `decisions?q=${typo.slice(0, 8)}`]) {
    await visit(`${site}#${hash}`, DESKTOP, async (tab) => void (await tab.find("#view h2", "Receipts are numbered")));
  }
});

test("Back and a reload keep the reader's place", () =>
  visit(site, DESKTOP, async (tab) => {
    await tab.press("button.more");
    const wanted = (await titles(tab))[55];
    await tab.press("li:nth-child(56) a");
    await tab.find(".detail");
    await tab.go("file?name=src/limits.py");
    await tab.press(line(100));
    const { top } = await tab.box(line(100));
    await tab.page.reload();
    await tab.find(".panel", "Poll the");
    assert.ok(Math.abs((await tab.box(line(100))).top - top) < 2);
    await tab.press(".panel a");
    await tab.find(".detail");
    await tab.back();
    assert.ok(await tab.isInView(".panel"));
    await tab.back();
    await tab.find(".detail");
    await tab.back();
    assert.ok(await tab.isInView("li:nth-child(56) a:focus", wanted));
    await tab.page.reload();
    assert.ok(await tab.isInView("li:nth-child(56) a", wanted));
  }));

test("a superseded decision leads to what holds today, and a phone shows whole titles", () =>
  visit(`${site}#decision?id=${first}`, PHONE, async (tab) => {
    await tab.find(".ending p", `What holds today: ${LONG_TITLE}`);
    await tab.press(".ending a");
    await tab.find(".detail h2", LONG_TITLE);
    await openView(tab, "chains");
    const title = await tab.box(".chain a", LONG_TITLE);
    const row = await tab.box(".chain li", LONG_TITLE);
    assert.ok(title.height > 40 && title.right <= row.right && title.bottom <= row.bottom);
    await tab.inspect("long-chain");
  }));

test("Markdown is rendered, and an unsafe link is not", () =>
  visit(`${site}#decisions?q=broker`, PHONE, async (tab) => {
    assert.doesNotMatch((await tab.texts(".summary")).join(), /[*`|]/);
    await tab.press("#view a");
    await tab.find(".detail h2 code", "queue");
    assert.deepEqual(await tab.texts(".prose :is(strong, a, code, td)"), ["fast", "the trial", "poll()", "Polling", "2 s"]);
    assert.equal((await tab.texts(".prose li")).length, 2);
    await tab.inspect("markdown");
  }));

test("one missing blob leaves the rest of the site whole", async (context) => {
  const damaged = shop();
  context.after(() => damaged.remove());
  const blob = damaged.git("rev-parse", "HEAD:src/holds.py");
  fs.rmSync(`${damaged.folder}/.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  await visit(`${damaged.site()}#file?name=src/holds.py`, DESKTOP, async (tab) => {
    await tab.find("#view", "could not read the file");
    await tab.find("#view a", "Hold stock until the session ends");
    assert.doesNotMatch((await tab.texts("#view")).join(), /gone/);
    await tab.go("file?name=src/client.py");
    await tab.find(".label", "Round half to even");
  });
});

test("the keyboard reaches a decision, its lines and the theme", () =>
  visit(shopSite, DESKTOP, async (tab) => {
    await tab.keys("/");
    await tab.page.keyboard.type("round half");
    await tab.keys("Enter", "Enter");
    await tab.find(".detail h2", "Round half to even");
    await tab.keys("j", "j", "Enter");
    await tab.find(".label:focus");
    assert.match((await tab.texts(".lit")).join(), /^ +exact = .*ROUND_HALF_EVEN\)$/);
    await tab.page.focus("#theme");
    await tab.keys("Enter");
    assert.equal(await tab.page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
  }));

test("ten thousand decisions are searched in full and drawn a page at a time", async (context) => {
  const many = large();
  context.after(() => many.remove());
  await visit(many.site(), DESKTOP, async (tab) => {
    await tab.find("#count", "10,000 decisions");
    await tab.press("button.more");
    assert.equal((await titles(tab)).length, 100);
    await openView(tab, "timeline");
    await tab.press(".bars a");
    await tab.find(".bars [aria-current]");
    assert.equal((await titles(tab)).at(-1), "Measure limit n0x");
    await openView(tab, "decisions");
    await tab.fill("[name=q]", "n4321x");
    assert.deepEqual(await titles(tab), ["Measure limit n4321x"]);
  });
});
