// The companion, with its server.
const assert = require("node:assert/strict");
const { createServer } = require("node:http");
const { test } = require("node:test");
const { DESKTOP, PHONE, visit } = require("./browser.cjs");
const { Project } = require("./project.cjs");

/** @import { Screen, Tab } from "./browser.cjs" */

const mockup = (/** @type {string} */ html) => `\`\`\`html\n${html}\n\`\`\``;
const SCREEN = `# How should the inbox be laid out?

Most people read it on a laptop, as [the survey](https://example.com/survey) shows.

| Device | Share |
|---|---|
| Laptop | 70% |

## Two panes

The list stays in view.
Drawback: cramped on a phone.

${mockup('<div style="padding: 48px 12px; background: #dde5f5">List and message</div>')}

## One column

- A message opens in place of the list.
- **Drawback:** going back costs a click.

## A Table<Message>
`;

/** The agent's side. */
class Agent extends Project {
  /** @param {string} text */
  rewrite(text) {
    this.write("../screen.md", text);
  }

  show() {
    return this.snowball("companion", "show", "../screen.md");
  }

  wait() {
    return JSON.parse(this.snowball("companion", "wait", "--json", "--timeout", "0"));
  }

  /** Commits the work. @returns {{title: string, why: string, rejected: {reason: string}[]}[]} */
  inForce() {
    this.write("inbox.html", "<main></main>\n");
    this.commit("Lay out the inbox");
    return JSON.parse(this.snowball("why", "inbox.html", "--json")).decisions;
  }
}

/** @param {string} text @param {Screen} screen @param {(tab: Tab, agent: Agent) => Promise<void>} use */
async function ask(text, screen, use) {
  const agent = new Agent("inbox");
  try {
    agent.write("README.md", "An inbox.\n");
    agent.commit("Start");
    agent.rewrite(text);
    await visit(agent.show(), screen, async (tab) => {
      await tab.find("h1");
      await use(tab, agent);
    });
  } finally {
    agent.snowball("companion", "stop");
    agent.remove();
  }
}

/** @param {Tab} tab @param {string} option */
async function choose(tab, option) {
  await tab.press(".choose", option);
  await tab.find("#status", `Recorded: ${option}`);
}

const typed = (/** @type {Tab} */ tab) => tab.page.$eval("input#note", (field) => field.value);

for (const screen of [DESKTOP, PHONE]) {
  test(`tables, links and lists render, and a drawback is no reason to choose: ${screen.width}`, () =>
    ask(SCREEN, screen, async (tab, agent) => {
      assert.deepEqual(await tab.texts("article h2"), ["Two panes", "One column", "A Table<Message>"]);
      assert.deepEqual(await tab.texts("header :is(a[href], td)"), ["the survey", "Laptop", "70%"]);
      assert.equal((await tab.texts("article li")).length, 2);
      await tab.inspect("companion");
      await choose(tab, "Two panes");
      await tab.inspect("companion-chosen");
      const [{ why, rejected }] = agent.inForce();
      assert.deepEqual([why, rejected[0].reason], ["The list stays in view.", "going back costs a click."]);
    }));

  test(`full-height and wide mock-ups are shown whole and can be enlarged: ${screen.width}`, () => {
    const end = '<b id="end">End</b>';
    const mockups = {
      "Full height": `<h3>Inbox</h3><div style="height: 100vh; background: #dde5f5; display: grid; place-items: end">${end}</div>`,
      Wide: `<div style="width: 1400px; padding: 90px 0; background: #dde5f5; text-align: right">${end}</div>`,
      Long: `<div style="height: 1200px; background: #eee"></div>${end}`,
      Fixed: `<div style="position: fixed; inset: 0; background: #dde5f5; display: grid; place-items: end">${end}</div>`,
    };
    const text = `# Which?\n\n${Object.entries(mockups).map(([name, html]) => `## ${name}\n\n${mockup(html)}\n\n`).join("")}`;
    return ask(text, screen, async (tab) => {
      /** Whether each frame shows its contents to the end, and fits its box. @param {string} selector */
      const areWhole = (selector) =>
        [...document.querySelectorAll(selector)].every((frame) => {
          const inner = frame instanceof HTMLIFrameElement && frame.contentDocument?.getElementById("end")?.getBoundingClientRect();
          const outer = frame.getBoundingClientRect();
          const box = frame.closest(".mockup")?.getBoundingClientRect() ?? outer;
          const isInFrame = inner && inner.right <= frame.clientWidth + 1 && inner.bottom <= frame.clientHeight + 1;
          return isInFrame && outer.right <= box.right + 1 && outer.bottom <= box.bottom + 1;
        });
      await tab.page.waitForFunction(areWhole, {}, ".mockup iframe");
      for (const name of ["Full height", "Fixed"]) assert.ok((await tab.box(`iframe[title$="${name}"]`)).height > 400, name);
      await tab.inspect("mockups");
      await tab.press('[aria-label="Enlarge Wide"]');
      await tab.find("dialog iframe");
      await tab.page.waitForFunction(areWhole, {}, "dialog iframe");
      assert.ok((await tab.box("dialog iframe")).width >= 1400);
      await tab.inspect("enlarged");
      await tab.keys("Escape");
      await tab.find(".enlarge:focus");
    });
  });
}

test("a reason typed after the click is not called recorded until it is", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    await choose(tab, "Two panes");
    await tab.fill("#note", "We all use laptops.");
    await tab.find("#status", "not saved yet");
    await tab.inspect("unsaved");
    await tab.keys("Enter");
    await tab.find("#status", "Recorded: Two panes, with your reason");
    assert.equal(agent.wait().choice.note, "We all use laptops.");
    await choose(tab, "One column");
    assert.deepEqual([agent.wait().choice.note, await typed(tab)], ["", ""]);
    assert.equal(agent.inForce().length, 1);
  }));

test("a typed reason survives an edit of the screen and a reload", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    await tab.fill("#note", "We all use laptops.");
    agent.rewrite(SCREEN.replace("70%", "75%"));
    await tab.find("td", "75%");
    await tab.page.reload();
    await choose(tab, "Two panes");
    assert.match(agent.inForce()[0].why, /We all use laptops/);
  }));

test("a click on a revised option is recorded anew", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    await choose(tab, "Two panes");
    agent.wait();
    agent.rewrite(SCREEN.replace("The list stays in view.", "The list stays in view, and folds away."));
    await tab.find("#status", "before this screen changed");
    await tab.inspect("revised");
    await choose(tab, "Two panes");
    assert.equal(agent.wait().choice.option, "Two panes");
    assert.deepEqual(agent.inForce().map(({ why }) => why), ["The list stays in view, and folds away."]);
  }));

test("a new screen with the same heading starts unanswered", () =>
  ask("# Which do you prefer?\n\nThe logo.\n\n## A\n\nRound.\n\n## B\n\nSquare.", DESKTOP, async (tab, agent) => {
    await choose(tab, "A");
    agent.rewrite("# Which do you prefer?\n\nA footer for print.\n\n## A\n\nWith links.\n\n## B\n\nBare.");
    await tab.find("header", "A footer");
    assert.deepEqual(await tab.texts("#status, .chosen"), [""]);
    const { choice, earlier } = agent.wait();
    assert.deepEqual([choice, earlier.length], [null, 1]);
    await choose(tab, "A");
    assert.deepEqual(agent.inForce().map(({ why }) => why).sort(), ["Round.", "With links."]);
  }));

test("one choice stays in force through a rewording and a restart, and wait tells of each change", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    await choose(tab, "Two panes");
    agent.wait();
    const reworded = SCREEN.replace("How should the inbox be laid out?", "Which layout?").replace("Two panes", "Split view");
    agent.rewrite(reworded);
    await tab.find(".earlier h2", "Split view");
    await choose(tab, "One column");
    assert.equal(agent.wait().choice.replaces.option, "Two panes");
    agent.snowball("companion", "stop");
    await tab.page.goto(agent.show());
    await tab.find("#status", "Recorded: One column");
    await choose(tab, "Split view");
    agent.rewrite("# Which font?\n\n## Serif\n\n## Sans");
    agent.show();
    const { choice, earlier } = agent.wait();
    assert.deepEqual([choice, earlier[0].option], [null, "Split view"]);
    assert.deepEqual(agent.inForce().map(({ title }) => title), ["Which layout? Split view"]);
  }));

test("the user can say that a screen that looks like a revision is another question", () =>
  ask("# Font for headings?\n\n## Serif\n\n## Sans", DESKTOP, async (tab, agent) => {
    await choose(tab, "Serif");
    agent.rewrite("# Font for the body?\n\n## Serif\n\n## Sans");
    await tab.find("#status", "Choosing here replaces that");
    await tab.press("#keep");
    await choose(tab, "Sans");
    assert.deepEqual(agent.inForce().map(({ title }) => title).sort(), ["Font for headings? Serif", "Font for the body? Sans"]);
  }));

test("a click that fails says so, and goes on saying so", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    await choose(tab, "Two panes");
    // The network loses the next click, and nothing else.
    await tab.page.evaluate(() => {
      const send = fetch;
      window.fetch = (address, options) => (options?.method ? ((window.fetch = send), Promise.reject(new TypeError("lost"))) : send(address, options));
    });
    await tab.fill("#note", "Phones matter.");
    await tab.press(".choose", "One column");
    await tab.find("#problem", "Not recorded");
    agent.rewrite(SCREEN.replace("70%", "75%"));
    await tab.find("td", "75%");
    await tab.find("#problem", "Not recorded");
    assert.doesNotMatch((await tab.texts("#status")).join(), /Recorded/);
    await tab.inspect("failed");
    await choose(tab, "One column");
    assert.deepEqual([agent.wait().choice.note, await tab.texts("#problem")], ["Phones matter.", [""]]);
  }));

test("both sides are told of a broken file, and the user of a server that has stopped", () =>
  ask(SCREEN, DESKTOP, async (tab, agent) => {
    agent.rewrite("No heading yet.");
    await tab.find("#problem", "must start with its question");
    await tab.find(".choose:disabled");
    assert.throws(() => agent.wait(), /must start with its question/);
    agent.rewrite(SCREEN);
    await tab.find(".choose:enabled");
    agent.snowball("companion", "stop");
    await tab.find("#problem", "has stopped");
    await tab.find(".choose:disabled");
  }));

test("a mock-up runs no script and loads nothing", async (context) => {
  let requests = 0;
  const outside = createServer((_, response) => response.end(`${++requests}`));
  await new Promise((done) => outside.listen(0, "127.0.0.1", () => done(undefined)));
  context.after(() => outside.close());
  const address = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (outside.address()).port}/`;
  const active = `<script>parent.document.title = "ran"</script><img src="${address}">`;
  const link = `<a href="${address}" style="display: block; height: 80px">Link</a>`;
  await ask(`# Inert?\n\nText ${active} ![x](${address})\n\n## Yes\n\n${mockup(active + link)}`, DESKTOP, async (tab) => {
    const hasLink = () => Boolean(document.querySelector("iframe")?.contentDocument?.querySelector("a"));
    await tab.page.waitForFunction(hasLink);
    await tab.press("iframe");
    await choose(tab, "Yes");
    assert.deepEqual([await tab.page.title(), requests, await tab.page.evaluate(hasLink)], ["Inert?", 0, true]);
  });
});
