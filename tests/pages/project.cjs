// Made-up repositories for the pages to show, in a sealed temporary folder.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const PROGRAM = path.resolve(process.env.SNOWBALL_BIN ?? path.join(__dirname, "../../target/debug/git-snowball"));

/** Would run or show as markup, if any page let it. */
const HOSTILE = `</script></title><img src=x onerror="document.title='run'"><!-- "' &amp; \${1}`;

class Project {
  /** @param {string} name */
  constructor(name) {
    this.home = fs.mkdtempSync(path.join(os.tmpdir(), "snowball-pages-"));
    this.folder = path.join(this.home, name);
    fs.mkdirSync(this.folder);
    fs.writeFileSync(path.join(this.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    this.git("init", "-q", "-b", "main");
  }

  /** @param {string} program @param {string[]} args @returns {string} */
  run(program, args, input = "") {
    const env = { HOME: this.home, PATH: path.dirname(PROGRAM) + path.delimiter + process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
    return execFileSync(program, args, { cwd: this.folder, env, input, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
  }

  /** @param {string[]} args */
  git(...args) {
    return this.run("git", args).trim();
  }

  /** @param {string[]} args */
  snowball(...args) {
    return this.run(PROGRAM, args).trim();
  }

  /** The titles that a command lists, sorted. @param {string[]} args @returns {string[]} */
  titles(...args) {
    return JSON.parse(this.snowball(...args, "--json")).decisions.map((/** @type {{title: string}} */ { title }) => title).sort();
  }

  /** @param {string} name @param {string} text */
  write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
    fs.writeFileSync(path.join(this.folder, name), text);
  }

  /** @param {string} subject */
  commit(subject) {
    this.git("add", "-A");
    this.git("commit", "-q", "-m", subject);
    return this.git("rev-parse", "HEAD");
  }

  /** Records a decision on the last commit. @param {string[]} args @returns {string} */
  record(...args) {
    return JSON.parse(this.run(PROGRAM, ["record", "--json", "--commit", "HEAD", ...args])).id;
  }

  /** @param {object[]} lines */
  import(lines) {
    this.run(PROGRAM, ["import", "-"], lines.map((line) => JSON.stringify(line)).join("\n"));
  }

  site() {
    this.run(PROGRAM, ["site", "../site"]);
    return pathToFileURL(path.join(this.home, "site/index.html")).href;
  }

  review() {
    const page = path.join(this.home, "review.html");
    fs.writeFileSync(page, this.run(PROGRAM, ["review", "--format", "html"]));
    return pathToFileURL(page).href;
  }

  remove() {
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}

const CLIENT = `import time

from shop.errors import GatewayBusy


def charge(gateway, order):
    for attempt in range(3):
        try:
            return gateway.charge(order.total, key=order.id)
        except GatewayBusy:
            time.sleep(0.1)
    raise GatewayBusy(order.id)


def total(basket):
    exact = sum(line.price * line.quantity for line in basket)
    return exact.quantize(CENT, ROUND_HALF_EVEN)


def describe(order):
    return f"{order.id}: {order.total}"
`;

/** A shop, on a branch that supersedes one decision, overrides another, and has a hostile one. */
function shop() {
  const project = new Project("shop");
  project.write("src/client.py", CLIENT);
  project.write("src/holds.py", "def reserve(item):\n    holds.insert(item.sku, minutes=10)\n");
  project.commit("Take payments");
  project.record("Retry three times", "--at", "src/client.py:7-12", "--why", "The gateway already limits our rate, and a shopper is waiting.", "--rejected", "exponential backoff: it breaks the 800 ms latency target");
  project.record("Round half to even", "--at", "src/client.py:16-17", "--why", "Totals must match the bank's statement.", "--rejected", "floating point: it drifts by a cent");
  const holds = ["--at", "src/holds.py:2"];
  const first = project.record("Hold stock for five minutes", ...holds, "--why", "Stock should not sit in idle baskets.");
  const second = project.record("Hold stock for ten minutes", ...holds, "--supersedes", first, "--why", "Checkout often takes longer than five.");
  project.record("The gateway's sandbox ignores keys", "--kind", "lesson", "--at", "src/client.py");

  project.git("switch", "-q", "-c", "longer-holds");
  project.write("src/holds.py", "def reserve(item, customer):\n    holds.insert(item.sku, until=customer.session.expires)\n");
  project.commit("Tie holds to sessions");
  project.record("Hold stock until the session ends", "--supersedes", second, "--why", "No fixed time suits every shopper.", "--rejected", "a longer timer: sold-out items come back too late");
  project.record("Never hold stock for guests", ...holds, "--supersedes", second);
  project.write("src/client.py", CLIENT.replace("sleep(0.1)", "sleep(exponential_backoff(attempt))"));
  project.commit("Wait longer between attempts");
  project.write("<b>&\"'.html", `${HOSTILE}\n`);
  project.commit(HOSTILE);
  project.record(HOSTILE, "--why", HOSTILE, "--rejected", `${HOSTILE}: ${HOSTILE}`, "--tag", HOSTILE, "--supersedes", first);
  return project;
}

const MARKDOWN = `It is **fast**, as [the trial](https://example.com/trial) shows of \`poll()\`.

- no broker
- [no script](javascript:void(0))

| Way | Delay |
|---|---|
| Polling | 2 s |`;

const LONG_TITLE = "Keep each basket on the till that opened it until the shop closes, even where the line is down all day";

/** A file with fifty decisions, folders with similar names, ADRs, a chain, a rewording and deleted code. */
function crowded() {
  const project = new Project("crowded");
  const limits = Array.from({ length: 120 }, (_, at) => `limit_${at + 1} = measure_shelf(${at + 1}, "aisle ${at + 1}")\n`).join("");
  project.write("src/limits.py", `${limits}\n\ndef legacy_export(rows):\n    return spreadsheet.write(rows, dialect="tills")\n`);
  const hooks = ["hooks/push.sh", "src/hooks/pull.sh", "hooks-old/sync.sh"];
  for (const name of hooks) project.write(name, `run_the_hook "${name}"\n`);
  for (const [number, title] of Object.entries({ "0008": "Store times in UTC", "0018": "Print 8 receipts" })) {
    project.write(`docs/adr/${number}-choice.md`, `# ${title}\n\nDate: 2024-03-14\n\n## Status\n\nAccepted\n\n## Decision\n\nIt is simplest.\n`);
  }
  const commit = project.commit("Start");
  project.snowball("import", "docs/adr");
  const why = "A fixed limit was too low on some days and too high on others. ".repeat(4);
  project.import([
    ...Array.from({ length: 50 }, (_, at) => ({ title: `Measure shelf ${at + 1}`, why, commit, at: [`src/limits.py:${at + 1}`] })),
    ...hooks.map((name) => ({ title: `Run ${name} by hand`, commit, at: [`${name}:1`] })),
    { title: "Hooks are shell scripts", commit, at: ["hooks"] },
    { title: "Pair the shelves", commit, at: ["src/limits.py:60", "src/limits.py:62"] },
    { title: "Limit the freezer", commit, at: ["src/limits.py:70-72"] },
    { title: "Export to a spreadsheet", commit, at: ["src/limits.py:123-124"] },
    { title: "Poll the `queue`", why: MARKDOWN, commit, at: ["src/limits.py:100"] },
  ]);
  const line = ["--at", "src/limits.py:45"];
  const first = project.record("Keep baskets in memory", ...line);
  const second = project.record("Keep baskets in a file", ...line, "--supersedes", first);
  project.record(LONG_TITLE, ...line, "--supersedes", second);
  const typo = project.record("Reciepts are numbered", "--at", "src/limits.py:110");
  project.snowball("edit", typo, "--title", "Receipts are numbered");
  project.write("src/limits.py", limits.replace('(71, "aisle 71")', '(71, "aisle 71", cold=True)'));
  project.commit("Drop the export");
  return { project, first, typo };
}

/** A branch of 60 commits, each with a decision on a long file. */
function longBranch() {
  const project = new Project("branch");
  project.write("README.md", "A shop.\n");
  project.commit("Start");
  project.git("switch", "-q", "-c", "topic");
  const decisions = Array.from({ length: 60 }, (_, part) => {
    const lines = Array.from({ length: 150 }, (_, at) => `part_${part}_step_${at + 1} = plan(${"argument, ".repeat(at % 20)})\n`);
    project.write(`src/part${part}.py`, lines.join(""));
    return { title: `Plan part ${part} ahead`, why: MARKDOWN, commit: project.commit(`Add part ${part}`), at: [`src/part${part}.py:1-150`] };
  });
  project.import(decisions);
  return project;
}

/** Ten thousand decisions over five years, a hundred to a file. */
function large() {
  const project = new Project("large");
  const numbers = Array.from({ length: 10_000 }, (_, number) => number);
  const file = (/** @type {number} */ number) => `src/part${Math.floor(number / 100)}.py`;
  /** @type {string[]} */
  const commits = [];
  for (let first = 0; first < numbers.length; first += 100) {
    project.write(file(first), numbers.slice(first, first + 100).map((number) => `limit_${number} = measure(${number})\n`).join(""));
    commits.push(project.commit("Set limits"));
  }
  project.import(
    numbers.map((number) => ({
      title: `Measure limit n${number}x`,
      why: "A fixed limit was too low on some days and too high on others. ".repeat(3),
      rejected: [{ option: "a constant", reason: "it was wrong within a week" }],
      date: new Date(Date.UTC(2020, 0, 1) + Math.sqrt(number) * 18 * 86_400_000).toISOString(),
      commit: commits[Math.floor(number / 100)],
      at: [`${file(number)}:${(number % 100) + 1}`],
    })),
  );
  return project;
}

module.exports = { HOSTILE, LONG_TITLE, Project, crowded, large, longBranch, shop };
