// Compares `argdown check` with @argdown/core. docs/argdown.md says how to run it.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

/**
 * @typedef {{type: string, title: string, argumentTitle: string, conclusionIndex: number}} Member
 * @typedef {{title: string, role: string, inference?: {inferenceRules: string[]}}} Step
 * @typedef {{title: string, members: {text?: string, isReference?: boolean}[], pcs?: Step[]}} Entry
 * @typedef {{kind: string, title: string}} MapNode
 * @typedef {{statement: string, role: string, rules?: string[]}} OurStep
 */

const GENERATED = 1000;
const [binary, installation] = process.argv.slice(2);
const core = createRequire(resolve(installation, "index.js"))("@argdown/core");

/**
 * The facts that @argdown/core finds, one a line.
 * @param {string} input
 */
function theirs(input) {
  const application = new core.ArgdownApplication();
  application.addPlugin(new core.ParserPlugin(), "parse");
  application.addPlugin(new core.DataPlugin(), "model");
  application.addPlugin(new core.ModelPlugin(), "model");
  const model = { transformArgumentRelations: false };
  const found = application.run({ input, model, process: ["parse", "model"], logLevel: "none" });
  if (found.parserErrors?.length || found.exceptions?.length) return ["invalid"];
  const entries = (/** @type {string} */ kind, /** @type {Record<string, Entry>} */ all) =>
    Object.values(all).flatMap(({ title, members, pcs = [] }) => {
      const text = members.findLast((member) => !member.isReference)?.text ?? "";
      const steps = pcs.map((it) => `${it.role} ${it.title} ${it.inference?.inferenceRules ?? ""}`);
      return `${kind} ${title}: ${text.replace(/\s+/g, " ").trim()} | ${steps.join(" | ")}`;
    });
  const name = (/** @type {Member} */ it) =>
    it.type === "inference"
      ? `argument ${it.argumentTitle} ${it.conclusionIndex + 1}`
      : `${it.type === "argument" ? "argument" : "statement"} ${it.title}`;
  /** @type {{from: Member, to: Member, relationType: string}[]} */
  const relations = found.relations;
  return [
    ...entries("statement", found.statements),
    ...entries("argument", found.arguments),
    ...relations.map((it) => `${name(it.from)} ${it.relationType} ${name(it.to)}`),
  ];
}

/** @param {string} input */
function ours(input) {
  const run = spawnSync(binary, ["argdown", "check", "-", "--json"], { input, encoding: "utf8" });
  const map = JSON.parse(run.stdout);
  if (map.errors.length) return ["invalid"];
  const entries = (
    /** @type {string} */ kind,
    /** @type {{title: string, text: string, structure?: OurStep[]}[]} */ all,
  ) =>
    all.map(({ title, text, structure = [] }) => {
      const steps = structure.map((it) => `${it.role} ${it.statement} ${it.rules ?? ""}`);
      return `${kind} ${title}: ${text} | ${steps.join(" | ")}`;
    });
  /** @type {{from: MapNode, to: MapNode, kind: string, step?: number}[]} */
  const relations = map.relations;
  return [
    ...entries("statement", map.statements),
    ...entries("argument", map.arguments),
    ...relations.map(({ from, kind, to, step }) =>
      [from.kind, from.title, kind, to.kind, to.title, step ?? ""].join(" ").trim(),
    ),
  ];
}

let seed = 1;
const below = (/** @type {number} */ limit) => (seed = (seed * 48271) % 2147483647) % limit;
const pick = (/** @type {string[]} */ choices) => choices[below(choices.length)];
const several = (/** @type {number} */ count, /** @type {(index: number) => string} */ make) =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

const statement = () => pick([`[S${below(9)}]`, `[S${below(9)}]: Claim ${below(99)}.`, "A claim."]);
const argument = () => pick([`<A${below(5)}>`, `<A${below(5)}>: Reason ${below(99)}.`]);

/**
 * A line and its relations. Nothing appears under itself: maps.txt has those cases.
 * @param {string} parent
 * @param {string[]} above
 * @returns {string}
 */
function tree(parent, above = []) {
  const path = [...above, parent.split(":")[0]];
  const branch = () => {
    const child = pick([statement(), argument()]);
    if (/^[[<]/.test(child) && path.includes(child.split(":")[0])) return "";
    const symbols = ["+", "-", "<+", "<-", "+>", "->", child.startsWith("<") ? "_>" : "><"];
    const symbol = pick(parent.startsWith("<") ? [...symbols, "_"] : symbols);
    return `${"  ".repeat(path.length)}${symbol} ${tree(child, path)}`;
  };
  return `${parent}\n${several(below(Math.max(1, 5 - path.length)), branch)}`;
}

/** @param {number} index */
function block(index) {
  if (below(3)) return `${tree(pick([statement(), argument()]))}\n`;
  const line = () => `(1) ${tree(statement())}`;
  const inference = () => several(1 + below(2), line) + pick(["----\n", "-- rule --\n"]) + line();
  return `<P${index}>\n\n${several(1 + below(2), inference)}\n`;
}

/**
 * @param {string} name
 * @param {string} text
 */
function agree(name, text) {
  const [here, there] = [ours(text), theirs(text)];
  const differences = [
    ...here.filter((fact) => !there.includes(fact)).map((fact) => `  only here: ${fact}`),
    ...there.filter((fact) => !here.includes(fact)).map((fact) => `  only there: ${fact}`),
  ];
  if (differences.length) console.log([name, ...differences].join("\n"));
  const expected = differences.length > 0 === name.startsWith("differs");
  if (!expected || (name.startsWith("error") && here[0] !== "invalid")) process.exitCode = 1;
  return differences.length === 0;
}

const written = readFileSync(new URL("maps.txt", import.meta.url), "utf8").split(/^%% /m).slice(1);
const same = written.filter((map) => agree(map.split("\n")[0], map.slice(map.indexOf("\n") + 1)));
const generated = Array.from({ length: GENERATED }, () => several(1 + below(4), block));
const alike = generated.filter((text) => agree(`generated:\n${text}`, text));
console.log(`written: ${same.length} of ${written.length} agree`);
console.log(`generated: ${alike.length} of ${GENERATED} agree`);
