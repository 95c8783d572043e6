// The bars around the picture.

import * as actions from "./actions.js";
import { fit } from "./camera.js";
import { $, capitalised, counted, element, fill } from "./dom.js";
import { change, state, usedFrames, watch } from "./state.js";

const MOST_TICKS = 10;
const LEGENDS = {
  flip: "Showing the source",
  swipe: "Source on the left of the line, result on the right",
  doubt: "Pink: no frame was clearly the sharpest",
  flaws: "Red: the result does not match its frames",
  crop: "Drag over the part to keep",
};

function renderSources(stack) {
  const frames = usedFrames();
  const sources = [
    ...frames.map((f) => [`${f.number} of ${stack.frames.length}: ${f.name}`, f.layer]),
    ...stack.results.map(({ name, layer, made }) => {
      return [`Result: ${name}${made ? "" : " (its frames are left out)"}`, layer, !made];
    }),
    ...stack.slabs.map(({ name, layer }) => [capitalised(name), layer]),
  ];
  fill($("source"), sources, ([text, value, disabled = false]) => {
    return element("option", { text, value, disabled });
  });
  $("source").value = state.source;
  const isFrame = state.source === state.frame;
  const value = actions.frameIndex();
  Object.assign($("frame"), { max: frames.length - 1, value, hidden: !isFrame });
  const isResult = stack.results.some(({ layer }) => layer === state.source);
  $("rebase").hidden = !isResult || state.source === stack.base;
  $("edit-result").hidden = !isResult;
  const { name } = stack.results.find(({ layer }) => layer === stack.base);
  Object.assign($("result-name"), { textContent: name, title: name });
}

function findingsButton({ findings }) {
  if (!findings) return "Not checked";
  return findings.length ? `Next finding (${findings.length})` : "No findings";
}

function findingLines({ findings, frames }) {
  if (!findings?.[state.finding]) return [];
  const { cause, mend, isSerious } = findings[state.finding];
  const { number } = frames.find(({ layer }) => layer === mend);
  return [
    `Finding ${state.finding + 1} of ${findings.length}: most likely ${cause}.`,
    `${
      isSerious ? "To mend it" : "It is small, so look first. If it is a flaw"
    }, paint from frame ${number}.`,
  ];
}

function renderLegend(stack) {
  const { compare, overlay, tool } = state;
  const legends = [LEGENDS[tool], LEGENDS[compare], LEGENDS[overlay]].filter(Boolean);
  const lines = [...legends, ...findingLines(stack)];
  fill($("legend-lines"), lines, (line) => element("p", {}, line));
  const frames = usedFrames();
  const [first, last] = [frames[0].number, frames.at(-1).number];
  const apart = Math.ceil((last - first) / (MOST_TICKS - 1));
  const ticks = [];
  for (let n = first; n <= last; n += apart) ticks.push([n, (n - first) / (last - first)]);
  fill($("ticks"), ticks, ([number, share]) => {
    const label = element("span", {}, number);
    label.style.left = `${100 * share}%`;
    return label;
  });
  $("colour-bar").hidden = overlay !== "depth";
  $("legend").hidden = !lines.length && overlay !== "depth";
}

function render() {
  const { stack } = state.server;
  if (!stack) return;
  renderSources(stack);
  renderLegend(stack);
  for (const id of ["move", "brush", "crop"]) $(id).ariaPressed = String(state.tool === id);
  for (const id of ["flip", "swipe"]) $(id).ariaPressed = String(state.compare === id);
  document.body.dataset.tool = state.tool;
  $("size").value = Math.log2(2 * state.radius);
  $("size-text").value = `${Math.round(2 * state.radius)} px`;
  $("softness").value = state.softness;
  $("undo").disabled = !stack.undo && !state.wet.length;
  $("redo").disabled = !stack.redo;
  $("undo").title = `Undo ${stack.undo ?? ""} (Ctrl+Z)`;
  $("redo").title = `Redo ${stack.redo ?? ""} (Ctrl+Shift+Z)`;
  $("next-flaw").textContent = findingsButton(stack);
  $("uncrop").hidden = !(stack.crop && state.tool === "crop");
  $("overlay").value = state.overlay;
  $("overlay").querySelector("[value=doubt]").disabled = !stack.hasConfidence;
  $("divider").hidden = state.compare !== "swipe";
  $("divider").style.left = `${100 * state.swipe}%`;
  $("saved").textContent = stack.strokes
    ? `${counted(stack.strokes, "stroke")} saved in ${stack.savedIn}`
    : "To mend a flaw: point at it, press S, then paint";
}

export function setUpControls() {
  const compare = (mode) => change({ compare: state.compare === mode ? "" : mode });
  const clicks = {
    move: () => change({ tool: "move" }),
    brush: () => change({ tool: "brush", compare: "" }),
    crop: () => change({ tool: "crop", compare: "" }),
    uncrop: () => actions.send("crop", { area: null }),
    undo: () => actions.send("undo"),
    redo: () => actions.send("redo"),
    rebase: actions.rebase,
    fit: () => (fit(), change({ finding: -1 })),
    actual: () => actions.zoom(1),
    "zoom-in": () => actions.zoom(2 * state.camera.scale),
    "zoom-out": () => actions.zoom(state.camera.scale / 2),
    "next-flaw": () => actions.nextFinding(1),
    flip: () => compare("flip"),
    swipe: () => compare("swipe"),
  };
  for (const [id, action] of Object.entries(clicks)) $(id).onclick = action;
  $("source").onchange = () => actions.chooseSource($("source").value);
  $("frame").oninput = () => actions.step($("frame").valueAsNumber - actions.frameIndex());
  $("overlay").onchange = () => actions.chooseOverlay($("overlay").value);
  $("size").oninput = () => actions.resize(2 ** $("size").valueAsNumber / 2);
  $("softness").oninput = () => change({ softness: $("softness").valueAsNumber });
  watch(render);
}
