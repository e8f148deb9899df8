// A form beside the editor. It closes once its words are stored.
import { readFileSync } from "node:fs";
import * as vscode from "vscode";

export interface Question {
  action: string;
  subject: string;
  /** A retirement has only a reason. */
  onlyWhy: boolean;
}

export interface Words {
  title: string;
  why: string;
  rejected: string[];
}

export function showForm(context: vscode.ExtensionContext, question: Question, store: (words: Words) => Promise<void>): void {
  const folder = vscode.Uri.joinPath(context.extensionUri, "page");
  const options = { enableScripts: true, enableForms: true, retainContextWhenHidden: true, localResourceRoots: [folder] };
  const panel = vscode.window.createWebviewPanel("snowball.form", `${question.action} a decision`, vscode.ViewColumn.Beside, options);
  const { webview } = panel;
  // The question has the text of others in it, so it goes as a message and never into the markup.
  webview.onDidReceiveMessage(async (message: "ready" | "cancel" | Words) => {
    if (message === "ready") {
      await webview.postMessage({ question });
      return;
    }
    try {
      if (message !== "cancel") await store(message);
      panel.dispose();
    } catch (error) {
      await webview.postMessage({ problem: error instanceof Error ? error.message : String(error) });
    }
  });
  webview.html = readFileSync(vscode.Uri.joinPath(folder, "form.html").fsPath, "utf8")
    .replaceAll("SOURCE", () => webview.cspSource)
    .replaceAll("FOLDER", () => webview.asWebviewUri(folder).toString());
}
