// What the buttons, the keys and the pointer do to an open stack.

import { reveal, toImage, zoomTo } from "./camera.js";
import { clamp } from "./dom.js";
import { showFault, tell } from "./messages.js";
import { ask, run } from "./server.js";
import { change, state, usedFrames } from "./state.js";

export const send = (path, body = {}) => ask(path, body).catch(showFault);

export function chooseSource(source) {
  change({ source, frame: source.startsWith("frame") ? source : state.frame });
}

export function frameIndex() {
  return usedFrames().findIndex(({ layer }) => layer === state.frame);
}

export function step(by) {
  const frames = usedFrames();
  chooseSource(frames[clamp(frameIndex() + by, 0, frames.length - 1)].layer);
}

export function zoom(scale, around) {
  zoomTo(scale, around);
  change();
}

export function resize(radius) {
  change({ radius: clamp(Math.round(radius * 10) / 10, 0.5, 1024) });
}

export function jumpToSharpest() {
  const [x, y] = state.pointer ? toImage(state.pointer) : [state.camera.x, state.camera.y];
  ask("sharpest", { x, y }).then(({ layer }) => chooseSource(layer), showFault);
}

export async function rebase() {
  const previous = state.server.stack.base;
  if (await send("rebase", { layer: state.source })) chooseSource(previous);
}

async function findFlaws() {
  await run("find_flaws", {}).catch(showFault);
  change({ flaw: -1 });
  return state.server.stack?.flaws;
}

export async function chooseOverlay(overlay) {
  if (overlay !== "flaws" || await findFlaws()) change({ overlay });
}

// The list stays as it is during a round, however much is mended on the way.
export async function nextFlaw(by) {
  const { flaws: known, width, height } = state.server.stack;
  const goesOn = known?.at[state.flaw] && state.flaw + by < known.at.length;
  const places = (goesOn ? known : await findFlaws())?.at;
  if (!places) return;
  if (!places.length) return tell("No place stands out as worse than the rest.");
  const flaw = Math.max(state.flaw + by, 0);
  reveal([places[flaw][0] * width, places[flaw][1] * height], Math.max(state.camera.scale, 1));
  change({ flaw });
}

export function beginStroke() {
  const { source, radius, softness } = state;
  const stroke = { layer: source, radius, softness, points: [] };
  change({ wet: [...state.wet, stroke], compare: "" });
  return stroke;
}

export function dropStroke(stroke) {
  change({ wet: state.wet.filter((other) => other !== stroke) });
}

export async function endStroke(stroke) {
  try {
    await ask("stroke", stroke);
    stroke.saved = true;
    change();
  } catch (error) {
    tell(`That stroke was not saved: ${error.message}`, "fault");
    dropStroke(stroke);
  }
}
