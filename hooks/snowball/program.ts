// Runs git-snowball for the Pi and OpenCode shims. Every decision is the program's.
import { execFile } from "node:child_process";

/** What to tell the model, and whether the tool must not run. */
export interface Reply {
  text?: string;
  refuses?: boolean;
}

interface Options {
  cwd: string;
  input?: string;
  timeout?: number;
  signal?: AbortSignal;
}

/** What a command printed. If it fails, the error holds all that it said. */
export function run(args: string[], { input, ...options }: Options): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile("git-snowball", args, { ...options, maxBuffer: 1 << 26 }, (error, stdout, stderr) => {
      if (error) reject(new Error((stdout + stderr).trim() || error.message));
      else resolve(stdout.trim());
    });
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** Passes an event on. A missing or failing program has nothing to say, so it never blocks a tool. */
export async function hook(harness: string, event: string, cwd: string, payload: object): Promise<Reply> {
  try {
    const input = JSON.stringify(payload);
    return JSON.parse(await run(["hook", harness, event], { cwd, input, timeout: 10_000 })) as Reply;
  } catch {
    return {};
  }
}

/** Whether this file is the first copy of a shim to load: an installed package may hold another. */
export function isFirstCopy(shim: string, url: string): boolean {
  const owners = globalThis as unknown as Record<symbol, string | undefined>;
  return (owners[Symbol.for(`git-snowball/${shim}`)] ??= url) === url;
}
