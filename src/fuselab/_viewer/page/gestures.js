// The mouse, a pen and fingers on the picture.

import * as actions from "./actions.js";
import { pan, toImage, zoomTo } from "./camera.js";
import { $, clamp } from "./dom.js";
import { canvases, redraw } from "./panes.js";
import { change, state } from "./state.js";

const WHEEL_STEP = 50; // a touchpad sends many small turns
const MOST_POINTS = 10000;
const LEAST_CROP = 8;

// A drag is a `move` for each new point, and then an `end`, or a `cancel`.
function painting() {
  const stroke = actions.beginStroke();
  return {
    move(point) {
      const [x, y] = toImage(point).map((n) => Math.round(n * 10) / 10);
      const [lastX, lastY] = stroke.points.at(-1) ?? [Infinity, 0];
      const moved = Math.hypot(x - lastX, y - lastY) > stroke.radius / 10;
      if (moved && stroke.points.length < MOST_POINTS) stroke.points.push([x, y]);
    },
    end: () => actions.endStroke(stroke),
    cancel: () => actions.dropStroke(stroke),
  };
}

function cropping(start) {
  const { width, height } = state.server.stack;
  const inside = (point) =>
    toImage(point).map((n, i) => clamp(Math.round(n), 0, [width, height][i]));
  const [a, b] = inside(start);
  const cancel = () => change({ cropping: undefined });
  return {
    move(point) {
      const [x, y] = inside(point);
      state.cropping = [Math.min(a, x), Math.min(b, y), Math.max(a, x), Math.max(b, y)];
    },
    async end() {
      const area = state.cropping;
      const side = Math.min(area[2] - area[0], area[3] - area[1]);
      if (side >= LEAST_CROP) await actions.send("crop", { area });
      cancel();
    },
    cancel,
  };
}

function moving(last) {
  return { move: (point) => (pan(point[0] - last[0], point[1] - last[1]), last = point) };
}

function pinching(fingers) {
  const spread = () => {
    const [[a, b], [u, v]] = fingers.values();
    return { middle: [(a + u) / 2, (b + v) / 2], gap: Math.hypot(a - u, b - v) || 1 };
  };
  let last = spread();
  const move = () => {
    const { middle, gap } = spread();
    pan(middle[0] - last.middle[0], middle[1] - last.middle[1]);
    zoomTo((state.camera.scale * gap) / last.gap, middle);
    last = { middle, gap };
  };
  return { move };
}

const held = new Map(); // the place of each pointer that is down
let drag, heldType;
let turned = 0;

export const isDragging = () => Boolean(drag);

function at(event, canvas) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top].map((n) => n * devicePixelRatio);
}

function press(event, canvas) {
  const isFinger = event.pointerType === "touch";
  // A hand may rest on the screen beside a pen, and a pen takes over from a hand.
  if (held.size && isFinger && (heldType !== "touch" || held.size > 1)) return;
  drag?.cancel?.();
  if (!isFinger) held.clear();
  document.activeElement.blur();
  canvas.setPointerCapture(event.pointerId);
  const point = (state.pointer = at(event, canvas));
  held.set(event.pointerId, point);
  heldType = event.pointerType;
  const tool = event.button === 0 && !state.spaceHeld ? state.tool : "move";
  drag = held.size > 1
    ? pinching(held)
    : { brush: painting, crop: cropping, move: moving }[tool](point);
  drag.move(point);
  redraw();
}

function track(event, canvas) {
  if (held.size && !held.has(event.pointerId)) return;
  state.pointer = at(event, canvas);
  if (held.size) held.set(event.pointerId, state.pointer);
  drag?.move(state.pointer);
  if (drag || state.tool === "brush") redraw();
}

function release(event) {
  if (!held.delete(event.pointerId)) return;
  drag?.end?.();
  drag = undefined;
}

function turn(event, canvas) {
  event.preventDefault();
  const by = event.deltaY * (event.deltaMode ? WHEEL_STEP : 1);
  if (event.ctrlKey || event.metaKey) {
    const factor = 2 ** (-clamp(by, -WHEEL_STEP, WHEEL_STEP) / 100);
    actions.zoom(state.camera.scale * factor, at(event, canvas));
  } else if (!drag && Math.abs(turned += by) >= WHEEL_STEP) {
    actions.step(Math.sign(turned));
    turned = 0;
  }
}

export function setUpGestures() {
  for (const canvas of canvases) {
    const pane = canvas.parentElement; // which also holds the swipe's line
    pane.onpointermove = (event) => track(event, canvas);
    pane.onpointerleave = () => change({ pointer: undefined });
    pane.addEventListener("wheel", (event) => turn(event, canvas), { passive: false });
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => press(event, canvas);
    canvas.onpointerup = canvas.onpointercancel = canvas.onlostpointercapture = release;
    canvas.ondblclick = () => {
      const { scale } = state.camera;
      if (state.tool === "move") actions.zoom(scale < 1 ? 1 : 2 * scale, state.pointer);
    };
  }
  $("divider").onpointerdown = (event) => $("divider").setPointerCapture(event.pointerId);
  $("divider").onpointermove = (event) => {
    const share = at(event, $("right"))[0] / $("right").width;
    if (event.buttons) change({ swipe: clamp(share, 0.01, 0.99) });
  };
}
