// The development method in Pi: each tool, the command and the status line run git-snowball.
import { isFirstCopy, run } from "../snowball/program.ts";
import type { Api, Context } from "./api.d.ts";

const TEXT = { type: "string" };
const TEXTS = { type: "array", items: TEXT };

interface PlanInput {
  action: string;
  tasks?: string[];
  number?: number;
  status?: string;
}

async function showStatus(_: unknown, { cwd, hasUI, sessionManager, ui }: Context): Promise<void> {
  if (!hasUI) return;
  const args = ["workflow", "status", "--session", sessionManager.getSessionId()];
  ui.setStatus("snowball", await run(args, { cwd, timeout: 10_000 }).catch(() => undefined));
}

export default function (pi: Api): void {
  if (!isFirstCopy("method", import.meta.url)) return;

  function tool<Input>(
    name: string,
    description: string,
    properties: Record<keyof Input, object>,
    required: (keyof Input)[],
    command: (input: Input) => string[],
  ): void {
    pi.registerTool<Input>({
      name,
      label: name,
      description,
      parameters: { type: "object", properties, required },
      async execute(_id, input, signal, _onUpdate, { cwd }) {
        return { content: [{ type: "text", text: await run(command(input), { cwd, signal }) }], details: {} };
      },
    });
  }

  tool<PlanInput>(
    "plan_tracker",
    "Track a plan: init takes tasks, and update takes a task's number (from 1) and its status.",
    {
      action: { ...TEXT, enum: ["init", "update", "status", "clear"] },
      tasks: TEXTS,
      number: { type: "integer" },
      status: { ...TEXT, enum: ["pending", "in-progress", "complete"] },
    },
    ["action"],
    ({ action, tasks = [], number, status = "" }) => {
      const operands = { init: tasks, update: [String(number), status] }[action] ?? [];
      return ["plan", action, "--", ...operands];
    },
  );

  tool<{ topic?: string }>(
    "workflow_reference",
    "Read a reference on test-driven development, debugging or planning. Without a topic, list them.",
    { topic: TEXT },
    [],
    ({ topic }) => ["reference", "--", ...(topic ? [topic] : [])],
  );

  tool<{ agent: string; tasks: string[] }>(
    "subagent",
    "Run tasks in parallel, each in an isolated agent: implementer, worker, code-reviewer, " +
      "spec-reviewer, or one from the project's agents folder. A task must hold all its context.",
    { agent: TEXT, tasks: TEXTS },
    ["agent", "tasks"],
    ({ agent, tasks }) => ["dispatch", "--harness", "pi", "--json", "--", agent, ...tasks],
  );

  pi.registerCommand("workflow-next", {
    description: "Start a fresh session for the next phase: /workflow-next PHASE [ARTIFACT]",
    async handler(words, ctx) {
      const [, phase = "", artifact] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(words) ?? [];
      const args = ["workflow", "next", "--json", "--", phase, ...(artifact ? [artifact] : [])];
      const { handoff } = JSON.parse(await run(args, { cwd: ctx.cwd })) as { handoff: string };
      await ctx.newSession({ withSession: async (next) => next.ui.setEditorText(handoff) });
    },
  });

  for (const name of ["session_start", "turn_start", "turn_end"]) pi.on(name, showStatus);
}
