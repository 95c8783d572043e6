// The form for which frames are used, and how they are aligned and cleaned.

import { $, element, onSubmit } from "./dom.js";
import { open } from "./home.js";
import { ask } from "./server.js";
import { state } from "./state.js";

const ALIGNMENTS = {
  auto: "Automatic",
  none: "None: the frames already match",
  translation: "Shift only",
  similarity: "Shift, turn and scale",
  affine: "Shift, turn, scale and skew",
  homography: "Full perspective",
  local: "Also follow parts that move",
};
const AXES = { position: "Position", time: "Time point", channel: "Channel" };

function frameRow({ number, name, used, ticked }) {
  const box = element("input", { type: "checkbox", checked: ticked, value: number - 1 });
  const remark = element("small", {}, ticked && !used ? "left out: it did not fit" : "");
  return element("label", {}, box, `${number}: ${name}`, remark);
}

function axisList([name, length]) {
  const list = element("select", { name, onchange: showWhatApplies });
  for (let index = 0; index < length; index++) list.append(new Option(index));
  list.selectedIndex = state.server.stack.settings[name] ?? 0;
  return element("label", {}, AXES[name], list);
}

// The channel, time point and position that are chosen, if they are not the open ones.
function otherPlane() {
  const chosen = [...$("axes").querySelectorAll("select")].map((l) => [l.name, Number(l.value)]);
  const differs = chosen.some(([name, index]) => index !== state.server.stack.settings[name]);
  return differs ? Object.fromEntries(chosen) : undefined;
}

function showWhatApplies() {
  $("this-stack").disabled = Boolean(otherPlane());
}

async function apply() {
  if (otherPlane()) return void open("open_plane", otherPlane());
  const unticked = [...$("ticked").querySelectorAll("input:not(:checked)")].map((box) =>
    +box.value
  );
  await ask("realign", { align: $("align").value, dust: $("dust").checked, unticked });
}

export function setUpFrames(alignments) {
  $("align").append(...alignments.map((name) => new Option(ALIGNMENTS[name] ?? name, name)));
  $("frames").onclick = () => {
    const { frames, settings, axes, done } = state.server.stack;
    $("ticked").replaceChildren(...frames.map(frameRow));
    $("axes").replaceChildren(...Object.entries(axes).map(axisList));
    $("align").value = settings.align;
    $("dust").checked = settings.dust;
    $("done").textContent = `What was done: ${done || "the frames were used as they are"}.`;
    showWhatApplies();
    $("frames-dialog").showModal();
  };
  onSubmit($("frames-dialog"), apply);
}
