// Passes Pi's events to git-snowball, and gives the model a way to ask the user.
import { hook, isFirstCopy, type Reply } from "../snowball/program.ts";
import type { Api, Context } from "./api.d.ts";

interface Question {
  question: string;
  options: { label: string; description?: string }[];
}

const OTHER = "Something else";

function send(name: string, event: object, ctx: Context): Promise<Reply> {
  const { cwd, sessionManager: session } = ctx;
  return hook("pi", name, cwd, {
    event,
    ctx: { cwd, sessionId: session.getSessionId(), sessionFile: session.getSessionFile() },
  });
}

async function ask({ question, options }: Question, ui: Context["ui"]): Promise<string[]> {
  const rows = options.map(({ label, description }) => (description ? `${label}: ${description}` : label));
  const row = await ui.select(question, [...rows, OTHER]);
  const answer = row === OTHER ? await ui.input(question) : options[rows.indexOf(row ?? "")]?.label;
  return answer ? [answer] : [];
}

export default function (pi: Api): void {
  if (!isFirstCopy("memory", import.meta.url)) return;

  for (const name of ["session_start", "input", "agent_settled", "session_shutdown"]) {
    pi.on(name, async (event, ctx) => {
      const { text } = await send(name, event, ctx);
      if (text) pi.sendMessage({ customType: "snowball", content: text, display: false });
    });
  }
  // The event itself holds the whole conversation, which is in the session file too.
  pi.on("session_before_compact", async (_, ctx) => void (await send("session_before_compact", {}, ctx)));

  pi.on("tool_call", async (event, ctx) => {
    const { text, refuses } = await send("tool_call", event, ctx);
    return refuses ? { block: true, reason: text } : undefined;
  });

  pi.on("tool_result", async (event, ctx) => {
    const { text } = await send("tool_result", event, ctx);
    if (!text) return undefined;
    const { content = [], structuredContent } = event;
    return { content: [...content, { type: "text", text }], structuredContent };
  });

  const text = { type: "string" };
  const option = { type: "object", properties: { label: text, description: text }, required: ["label"] };
  pi.registerTool<Question>({
    name: "question",
    label: "Question",
    description: "Ask the user to choose between options. The answer is recorded as a decision.",
    parameters: {
      type: "object",
      properties: { question: text, header: text, options: { type: "array", items: option } },
      required: ["question", "options"],
    },
    async execute(_id, question, _signal, _onUpdate, ctx) {
      const answer = ctx.hasUI ? await ask(question, ctx.ui) : [];
      return { content: [{ type: "text", text: answer[0] ?? "Nobody answered." }], details: { answer } };
    },
  });
}
