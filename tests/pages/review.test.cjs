// The review page, opened from disk.
const assert = require("node:assert/strict");
const { after, test } = require("node:test");
const { DESKTOP, PHONE, visit } = require("./browser.cjs");
const { HOSTILE, longBranch, shop } = require("./project.cjs");

const small = shop();
const shortReview = small.review();
const long = longBranch();
const longReview = long.review();

after(() => [small, long].forEach((each) => each.remove()));

for (const screen of [DESKTOP, PHONE]) {
  test(`a review leads with the override, and keeps hostile text as text: ${screen.width}`, () =>
    visit(shortReview, screen, async (tab) => {
      assert.equal((await tab.texts("main h2"))[0], "Earlier decisions overridden");
      await tab.find(".finding summary", "Wait longer between attempts");
      await tab.find(".finding .added mark", "exponential_backoff");
      await tab.find("h4", HOSTILE);
      assert.deepEqual(await tab.texts("img, script"), []);
      await tab.inspect("review");
    }));

  test(`a long review is folded, and its index opens a commit: ${screen.width}`, () =>
    visit(longReview, screen, async (tab) => {
      await tab.find(".tallies", "none overridden");
      const { height } = await tab.box("main");
      assert.ok(height < 3500, `it is ${height} px long`);
      await tab.press("nav summary", "Commits with decisions");
      await tab.press("nav a", "Add part 41");
      assert.ok(await tab.isInView("h4", "Plan part 41 ahead"));
      await tab.find("[open] .prose td", "Polling");
      await tab.inspect("long-review");
      await tab.press("nav summary", "Decisions by file");
      await tab.press("nav summary", "src/part7.py");
      await tab.press("nav a", "Plan part 7 ahead");
      assert.ok(await tab.isInView("h4", "Plan part 7 ahead"));
    }));
}

test("the keyboard expands a hunk, and the reasons stay beside its last line", () =>
  visit(longReview, DESKTOP, async (tab) => {
    await tab.page.focus(".commit summary");
    await tab.keys("Enter");
    await (await tab.find(".excerpt summary", "125 more lines")).focus();
    await tab.keys("Enter");
    await (await tab.find(".line", "part_0_step_150 ")).evaluate((line) => line.scrollIntoView({ block: "end" }));
    assert.ok(await tab.isInView(".reasons", "Plan part 0 ahead"));
    assert.ok((await tab.box(".reasons")).width > 300);
    await tab.inspect("long-code");
  }));
