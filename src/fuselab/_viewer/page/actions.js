// What the buttons, the keys and the pointer do to an open stack.

import { revealArea, toImage, zoomTo } from "./camera.js";
import { clamp } from "./dom.js";
import { showFault, tell } from "./messages.js";
import { ask, run } from "./server.js";
import { change, state, usedFrames } from "./state.js";

const NO_FINDINGS = "The check found nothing to mend, but it can miss small flaws.";
const UNCHECKED = "This kind of result is not checked. Try the overlay “Where to look”.";

export const send = (path, body = {}) => ask(path, body).catch(showFault);

export function chooseSource(source) {
  change({ source, frame: source.startsWith("frame") ? source : state.frame });
}

export function frameIndex() {
  return usedFrames().findIndex(({ layer }) => layer === state.frame);
}

// Through the slabs if one of them is shown, and else through the frames.
export function step(by) {
  const { slabs } = state.server.stack;
  const slab = slabs.findIndex(({ layer }) => layer === state.source);
  const [list, at] = slab < 0 ? [usedFrames(), frameIndex()] : [slabs, slab];
  chooseSource(list[clamp(at + by, 0, list.length - 1)].layer);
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

export async function chooseOverlay(overlay) {
  if (overlay === "flaws") await run("find_flaws", {}).catch(showFault);
  change(overlay !== "flaws" || state.server.stack?.flaws ? { overlay } : {});
}

// The frame that would mend the place becomes the source.
export function nextFinding(by) {
  const { findings } = state.server.stack;
  if (!findings?.length) return tell(findings ? NO_FINDINGS : UNCHECKED);
  const from = state.finding < 0 && by < 0 ? 0 : state.finding;
  const finding = (from + by + findings.length) % findings.length;
  revealArea(findings[finding].box);
  chooseSource(findings[finding].mend);
  change({ finding });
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
