// The form for which frames are used, and how they are aligned and cleaned.

import { $, capitalised, element, onSubmit } from "./dom.js";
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
const CORRECTIONS = {
  dust: "Dust and hot pixels",
  crop: "Crop to all frames",
};

function frameRow({ number, name, used, ticked, why }) {
  const box = element("input", { type: "checkbox", checked: used, value: number - 1 });
  const remark = element("small", {}, ticked && !used ? `left out: it ${why}` : "");
  return element("label", {}, box, `${number}: ${name}`, remark);
}

function decisionRow({ item, done, why, on }) {
  const id = item.replaceAll(" ", "-").replace("crop", "common-area");
  const box = on === null
    ? element("span")
    : element("input", { type: "checkbox", checked: on, value: item, id });
  const action = item === "reference" ? done : capitalised(done || "nothing was done");
  const outcome = on === false ? "Switched off" : action;
  const said = element("small", {}, why ? `${outcome}: ${why}.` : `${outcome}.`);
  return element("label", {}, box, CORRECTIONS[item] ?? capitalised(item), said);
}

function axisList([name, choices]) {
  const list = element("select", { name, onchange: showWhatApplies });
  list.append(...choices.map((choice, index) => new Option(choice, index)));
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

// A frame that fuselab left out is not unticked, since another alignment may find it a place.
async function apply() {
  if (otherPlane()) return void open("open_plane", otherPlane());
  const { frames } = state.server.stack;
  const [unticked, insisted] = [[], []];
  for (const [index, { checked }] of $("ticked").querySelectorAll("input").entries()) {
    const didNotFit = frames[index].ticked && !frames[index].used;
    if (checked && (didNotFit || frames[index].insisted)) insisted.push(index);
    if (!checked && !didNotFit) unticked.push(index);
  }
  const off = [...$("plan").querySelectorAll("input:not(:checked)")].map(({ value }) => value);
  await ask("realign", { align: $("align").value, off, unticked, insisted });
}

export function setUpFrames(alignments) {
  $("align").append(...alignments.map((name) => new Option(ALIGNMENTS[name] ?? name, name)));
  $("frames").onclick = () => {
    const { frames, settings, axes, plan } = state.server.stack;
    $("ticked").replaceChildren(...frames.map(frameRow));
    $("axes").replaceChildren(...Object.entries(axes).map(axisList));
    $("align").value = settings.align;
    $("plan").replaceChildren(...plan.map(decisionRow));
    showWhatApplies();
    $("frames-dialog").showModal();
  };
  onSubmit($("frames-dialog"), apply);
}
