// Asks the command, and tells the user how it went.

import { byId } from "./elements.js";

export async function post(name, question) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(question) }).catch(() => {
    throw new Error("the command has stopped. Your labels are saved.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function tell(text, isError = false) {
  byId("status").textContent = /^wiescrapy /.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  byId("status").className = isError ? "error" : "";
}

/** A warning stays until the labels change. */
export function warn(text) {
  byId("warning").textContent = text.charAt(0).toUpperCase() + text.slice(1);
}

let fetches = 0;

/** Waits for the web, while the user may go on or cancel. Resolves to null if it fails. */
export async function fetching(asked) {
  tell("fetching…");
  byId("cancel").hidden = !++fetches;
  try {
    return await asked;
  } catch (error) {
    tell(error.message, true);
    return null;
  } finally {
    byId("cancel").hidden = !--fetches;
  }
}

byId("cancel").onclick = () => post("cancel", {});
