// The form for exporting.

import { $ } from "./dom.js";
import { address, ask } from "./server.js";
import { state } from "./state.js";

const kind = () => $("export-form").elements.kind.value;

function report(textContent, className = "") {
  Object.assign($("export-status"), { textContent, className });
}

function clearAnswer() {
  $("download").hidden = $("replace").hidden = true;
  report(`It will be saved in ${state.server.stack.folder}`);
}

function showPreview() {
  const { revision, crop } = state.server.stack;
  const query = { farFirst: $("far-first").checked, revision, crop };
  const hasDepth = ["rocking", "stereo"].includes(kind());
  $("preview").src = address(`previews/${hasDepth ? kind() : "still"}`, query);
  $("far-first").disabled = !hasDepth;
}

function showKind() {
  $("export-name").value = state.server.stack.exports[kind()];
  showPreview();
  clearAnswer();
}

// Replacing has a button of its own, so that no second click on Save can do it.
async function save(overwrite) {
  const name = $("export-name").value;
  const body = { kind: kind(), name, farFirst: $("far-first").checked, overwrite };
  $("export-fields").disabled = $("save").disabled = $("replace").hidden = true;
  report("Saving…");
  try {
    const { exists, saved, warnings } = await ask("export", body);
    $("replace").hidden = !exists;
    Object.assign($("download"), { hidden: !saved, href: address(`exports/${body.kind}`) });
    if (saved) report([`Saved as ${saved}`, ...warnings].join("\n"));
    else {report(
        `${exists} already exists, or was edited. Give another name, or replace it.`,
        "fault",
      );}
  } catch (error) {
    report(error.message, "fault");
  }
  $("export-fields").disabled = $("save").disabled = false;
}

export function setUpExport() {
  let shownFor;
  $("export").onclick = () => {
    const { id, settings } = state.server.stack;
    const result = `${id} ${settings.options.near}`;
    if (shownFor !== result) $("far-first").checked = settings.options.near === "last";
    shownFor = result;
    showKind();
    $("export-dialog").showModal();
  };
  $("kinds").onchange = showKind;
  $("far-first").onchange = showPreview;
  $("export-name").oninput = clearAnswer;
  $("replace").onclick = () => save(true);
  $("export-form").onsubmit = (event) => (event.preventDefault(), save(false));
}
