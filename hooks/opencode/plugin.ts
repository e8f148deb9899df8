// Passes OpenCode's events to git-snowball. Version 1 calls `server`, and version 2 `setup`.
import { hook, type Reply } from "../snowball/program.ts";

interface InSession {
  sessionID: string;
}

/** What the two versions do differently when asked about a session. */
interface Sessions {
  parent(id: string): Promise<string | undefined>;
  messages(id: string): Promise<unknown>;
}

function connect(directory: string, sessions: Sessions) {
  const parents = new Map<string, Promise<string | undefined>>();
  const conversations = new Map<string, Promise<unknown>>();

  async function send(name: string, sessionID: string, fields: object): Promise<Reply> {
    if (!parents.has(sessionID)) parents.set(sessionID, sessions.parent(sessionID).catch(() => undefined));
    const parentID = await parents.get(sessionID);
    return hook("opencode", name, directory, { ...fields, directory, sessionID, parentID });
  }

  return {
    send,
    // The first prompt of a resumed session may approve what was said before this process began.
    async prompt(sessionID: string, fields: object): Promise<Reply> {
      const earlier = conversations.has(sessionID) ? undefined : sessions.messages(sessionID);
      return send("prompt", sessionID, { ...fields, messages: await earlier?.catch(() => undefined) });
    },
    async beforeTool(sessionID: string, fields: object): Promise<void> {
      const { text, refuses } = await send("tool.before", sessionID, fields);
      if (refuses) throw new Error(text);
    },
    async sendConversation(name: string, sessionID: string): Promise<void> {
      const messages = sessions.messages(sessionID).catch(() => undefined);
      conversations.set(sessionID, messages);
      await send(name, sessionID, { messages: await messages });
    },
    // By now the server no longer answers, so each conversation goes as it was last seen.
    async end(): Promise<void> {
      for (const [id, messages] of conversations) await send("end", id, { messages: await messages });
    },
  };
}

interface V1 {
  directory: string;
  client: {
    session: {
      get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>;
      messages(request: { path: { id: string } }): Promise<{ data?: unknown }>;
    };
  };
}

async function server({ directory, client }: V1) {
  const snowball = connect(directory, {
    parent: async (id) => (await client.session.get({ path: { id } })).data?.parentID,
    messages: async (id) => (await client.session.messages({ path: { id } })).data,
  });
  return {
    async "chat.message"({ sessionID }: InSession, output: { message: { id: string }; parts: { id: string }[] }) {
      const { text } = await snowball.prompt(sessionID, { output });
      // Parts are ordered by id.
      const part = { id: `${output.parts.at(-1)?.id}s`, sessionID, messageID: output.message.id };
      if (text) output.parts.push(Object.assign(part, { type: "text", text, synthetic: true }));
    },
    "tool.execute.before": (input: InSession, output: object) =>
      snowball.beforeTool(input.sessionID, { input, output }),
    async "tool.execute.after"(input: InSession, output: { output?: string }) {
      const { text } = await snowball.send("tool.after", input.sessionID, { input, output });
      if (text) output.output = `${output.output ?? ""}\n\n${text}`;
    },
    "experimental.session.compacting": ({ sessionID }: InSession) =>
      snowball.sendConversation("compaction", sessionID),
    async event({ event }: { event: { type: string; properties: InSession } }) {
      if (event.type === "session.idle") await snowball.sendConversation("idle", event.properties.sessionID);
    },
    dispose: snowball.end,
  };
}

interface V2Event extends InSession {
  prompt?: object;
  tool?: string;
  id?: string;
  input?: unknown;
  status?: string;
  result?: { content?: string | object[] };
}

interface V2Hooks {
  hook(name: string, handler: (event: V2Event) => Promise<void>): Promise<unknown>;
}

interface V2 {
  location: { directory: string };
  tool: V2Hooks;
  session: V2Hooks & {
    get(request: InSession): Promise<{ parentID?: string }>;
    context(request: InSession): Promise<unknown>;
    synthetic(request: InSession & { text: string; resume: boolean }): Promise<unknown>;
  };
}

async function setup({ location, session, tool }: V2) {
  const snowball = connect(location.directory, {
    parent: async (sessionID) => (await session.get({ sessionID })).parentID,
    messages: (sessionID) => session.context({ sessionID }),
  });
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const { text } = await snowball.prompt(sessionID, { event: { prompt } });
    if (text) await session.synthetic({ sessionID, text, resume: false });
  });
  await tool.hook("execute.before", ({ sessionID, tool, id, input }) =>
    snowball.beforeTool(sessionID, { event: { tool, id, input } }),
  );
  await tool.hook("execute.after", async (event) => {
    const { sessionID, tool, id, input, status, result } = event;
    const { text } = await snowball.send("tool.after", sessionID, { event: { tool, id, input, status, result } });
    if (!text) return;
    if (!result) return void (await session.synthetic({ sessionID, text, resume: false }));
    const blocks = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content;
    event.result = { ...result, content: [...(blocks ?? []), { type: "text", text }] };
  });
  await session.hook("compaction", ({ sessionID }) => snowball.sendConversation("compaction", sessionID));
  await session.hook("experimental.idle", ({ sessionID }) => snowball.sendConversation("idle", sessionID));
  return snowball.end;
}

export default { id: "git-snowball", server, setup };
