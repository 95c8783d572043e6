// Notes, faults and progress. They float over the page, so that the picture never moves.

import { $, element, fill } from "./dom.js";
import { change, state, watch } from "./state.js";

export function tell(text, className = "") {
  const others = state.messages.filter((message) => message.text !== text);
  change({ messages: [...others, { text, className }] });
}

export const showFault = (error) => tell(error.message, "fault");

function dismiss({ text, key }) {
  const messages = state.messages.filter((message) => message.text !== text);
  change({ messages, dismissed: key ? [...state.dismissed, key] : state.dismissed });
}

function line(message) {
  const button = element("button", { onclick: () => dismiss(message) }, "Dismiss");
  return element("p", { className: message.className ?? "" }, message.text, button);
}

watch(() => {
  const { notes, error, job } = state.server;
  const faults = error ? [{ text: error, key: `${job} ${error}`, className: "fault" }] : [];
  const servers = [...notes.map((text) => ({ text, key: text })), ...faults];
  const unread = servers.filter(({ key }) => !state.dismissed.includes(key));
  fill($("messages"), [...unread, ...state.messages], line);

  const progress = state.copying ?? state.server.progress;
  $("working").hidden = !progress;
  for (const control of document.querySelectorAll(".slow")) control.disabled = Boolean(progress);
  if (!progress) return;
  const { stage, done, total } = progress;
  $("stage").textContent = total > 1 ? `${stage}: ${done} of ${total}` : stage;
  $("progress").value = done / total || 0;
});
