// Starts `git-snowball lsp`, and asks with a form for the words that other editors take in a draft.
import * as vscode from "vscode";
import { type ExecuteCommandSignature, LanguageClient } from "vscode-languageclient/node";

import { type Question, showForm } from "./form.ts";

const RECORD = "snowball.record";
const RETIRE = "snowball.retire";

/** The argument of the server's commands. */
interface Argument {
  uri: string;
  range: unknown;
  place: string;
  decision?: { id: string; title: string } | null;
}

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("git-snowball", { log: true });
  const restart = async (): Promise<void> => {
    await deactivate();
    await start(context, output);
  };
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("snowball.restart", restart),
    vscode.commands.registerCommand("snowball.recordOnSelection", recordOnSelection),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("snowball.path") && restart()),
  );
  await start(context, output);
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.dispose();
  client = undefined;
}

async function start(context: vscode.ExtensionContext, outputChannel: vscode.LogOutputChannel): Promise<void> {
  const command = vscode.workspace.getConfiguration("snowball").get<string>("path") || "git-snowball";
  // Windows looks for a program in the current folder first, so that must not be the workspace.
  const server = { command, args: ["lsp"], options: { cwd: context.extensionPath } };
  client = new LanguageClient("snowball", "git-snowball", server, {
    documentSelector: [{ scheme: "file" }],
    outputChannel,
    middleware: {
      executeCommand: (name, args, next) => execute(context, name, args[0], next),
      provideCodeActions: async (document, range, request, token, next) => {
        const actions = await next(document, range, request, token);
        // Any line can be recorded on, which is no reason for a light bulb beside every one.
        if (request.triggerKind === vscode.CodeActionTriggerKind.Automatic && range.isEmpty) {
          return actions?.filter((action) => action instanceof vscode.CodeAction && action.kind);
        }
        return actions;
      },
    },
  });
  try {
    await client.start();
  } catch {
    const problem = `Cannot run "${command} lsp". Install git-snowball, or give its path in snowball.path.`;
    void vscode.window.showErrorMessage(problem, "Open the setting").then((choice) => {
      if (choice) void vscode.commands.executeCommand("workbench.action.openSettings", "snowball.path");
    });
  }
}

async function recordOnSelection(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!client?.isRunning()) {
    void vscode.window.showErrorMessage("git-snowball is not running. Check snowball.path, then run Snowball: Restart the Server.");
  } else if (editor?.document.uri.scheme !== "file") {
    void vscode.window.showErrorMessage("Select some lines of a file first.");
  } else {
    const argument: Argument = {
      uri: client.code2ProtocolConverter.asUri(editor.document.uri),
      range: client.code2ProtocolConverter.asRange(editor.selection),
      place: `${vscode.workspace.asRelativePath(editor.document.uri)}:${selectedLines(editor.selection)}`,
    };
    await vscode.commands.executeCommand(RECORD, argument);
  }
}

/** A selection that ends at the start of a line leaves that line out. */
function selectedLines({ start, end }: vscode.Range): string {
  const first = start.line + 1;
  const last = end.character === 0 ? end.line : end.line + 1;
  return last > first ? `${first}-${last}` : `${first}`;
}

async function execute(context: vscode.ExtensionContext, name: string, argument: Argument, send: ExecuteCommandSignature): Promise<unknown> {
  if (name !== RECORD && name !== RETIRE) return send(name, [argument]);
  const uri = vscode.Uri.parse(argument.uri);
  // The lines may move while the form is open.
  const text = (await vscode.workspace.openTextDocument(uri)).getText();
  showForm(context, question(name, argument), async (words) => {
    if (!client) throw new Error("git-snowball is not running");
    // Its editor may have been closed meanwhile.
    await vscode.workspace.openTextDocument(uri);
    // Not by `send`, which reports a failure itself, while the form must stay open with its words.
    await client.sendRequest("workspace/executeCommand", { command: name, arguments: [{ ...argument, text, words }] });
  });
  return undefined;
}

function question(name: string, { place, decision }: Argument): Question {
  if (name === RETIRE) return { action: "Retire", subject: `“${decision?.title}”`, onlyWhy: true };
  if (decision) return { action: "Supersede", subject: `“${decision.title}”, on ${place}`, onlyWhy: false };
  return { action: "Record", subject: `a decision on ${place}`, onlyWhy: false };
}
