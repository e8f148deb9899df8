// The part of Pi's extension API that the shims use. Pi erases types, so this is never loaded.

export interface Text {
  type: "text";
  text: string;
}

export interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
  ui: {
    select(title: string, options: string[]): Promise<string | undefined>;
    input(title: string): Promise<string | undefined>;
    notify(message: string, type: "info" | "error"): void;
    setStatus(key: string, text: string | undefined): void;
    setEditorText(text: string): void;
  };
}

export interface CommandContext extends Context {
  newSession(options: { withSession(next: Context): Promise<void> }): Promise<unknown>;
}

export interface Event {
  content?: unknown[];
  structuredContent?: unknown;
}

export interface Tool<Input> {
  name: string;
  label: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
  execute(
    id: string,
    input: Input,
    signal: AbortSignal | undefined,
    onUpdate: unknown,
    ctx: Context,
  ): Promise<{ content: Text[]; details: unknown }>;
}

export interface Api {
  on(name: string, handler: (event: Event, ctx: Context) => Promise<unknown>): void;
  sendMessage(message: { customType: string; content: string; display: boolean }): void;
  registerTool<Input>(tool: Tool<Input>): void;
  registerCommand(
    name: string,
    command: { description: string; handler(args: string, ctx: CommandContext): Promise<void> },
  ): void;
}
