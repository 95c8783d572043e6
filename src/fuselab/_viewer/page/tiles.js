// Fetching tiles and drawing layers from them.

import { toImage, toScreen } from "./camera.js";
import { showFault } from "./messages.js";
import { address, request } from "./server.js";
import { state } from "./state.js";

const MOST_FETCHES = 4;
const MOST_KEPT = 160;
const RETRY_MS = 2000;
const GONE = 404; // another tab took the layer away, which the next state will say

export class Tiles {
  kept = new Map();
  fetching = new Set();
  inUse = new Set();

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  // There is no queue: each drawing asks again for what it lacks, so passed frames cost nothing.
  get(path, wanted) {
    this.inUse.add(path);
    if (wanted && !this.kept.has(path) && !this.fetching.has(path)) {
      if (this.fetching.size < MOST_FETCHES) this.fetch(path);
    }
    return this.kept.get(path);
  }

  async fetch(path) {
    this.fetching.add(path);
    try {
      const response = await request(path);
      this.kept.set(path, await createImageBitmap(await response.blob()));
    } catch (error) {
      if (error.cause !== GONE) showFault(error);
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    this.fetching.delete(path);
    this.onArrival();
  }

  endDrawing() {
    for (const [path, bitmap] of this.kept) {
      if (this.kept.size <= MOST_KEPT) break;
      if (this.inUse.has(path)) continue;
      bitmap.close();
      this.kept.delete(path);
    }
    this.inUse.clear();
  }
}

// A coarse tile is as new as the newest full-size tile that it covers.
function versionOf({ version, tileVersions }, level, column, row) {
  if (!tileVersions) return version;
  const covered = (list, index) => list.slice(index << level, (index + 1) << level);
  return Math.max(...covered(tileVersions, row).flatMap((cells) => covered(cells, column)));
}

// Keeps showing the last complete picture until the next is complete, so that nothing flashes.
export class Layer {
  constructor(tiles) {
    this.tiles = tiles;
  }

  draw(context, name, { version = 0, tileVersions, underlay = true } = {}) {
    const { halvings, id } = state.server.stack;
    const level = Math.min(Math.max(Math.floor(0.3 - Math.log2(state.camera.scale)), 0), halvings);
    const wanted = { name, version, tileVersions, id };
    const complete = this.place(context.canvas, wanted, level, true).every(({ bitmap }) => bitmap);
    if (complete || this.shown?.id !== id) this.shown = wanted;
    const current = this.shown.name === name && this.shown.version === version;
    // While zooming or panning, coarser tiles stand in.
    for (let at = complete || !underlay ? level : halvings; at >= level; at--) {
      context.imageSmoothingEnabled = at > 0 || state.camera.scale < 1;
      for (
        const { bitmap, box } of this.place(
          context.canvas,
          this.shown,
          at,
          current && at === halvings,
        )
      ) {
        if (bitmap) context.drawImage(bitmap, ...box);
      }
    }
    return complete;
  }

  place(canvas, layer, level, wanted) {
    const { width, height, tile } = state.server.stack;
    const side = tile * 2 ** level;
    const [left, top] = toImage([0, 0]).map((edge) => Math.max(Math.floor(edge / side), 0));
    const [right, bottom] = toImage([canvas.width, canvas.height]);
    const placed = [];
    for (let row = top; row * side < Math.min(bottom, height); row++) {
      for (let column = left; column * side < Math.min(right, width); column++) {
        const end = [Math.min((column + 1) * side, width), Math.min((row + 1) * side, height)];
        const [u, v] = toScreen([column * side, row * side]).map(Math.round);
        const [endU, endV] = toScreen(end).map(Math.round);
        const version = versionOf(layer, level, column, row);
        const path = address(`tiles/${layer.name}/${level}/${column}/${row}`, { version });
        const bitmap = this.tiles.get(path, wanted);
        placed.push({ bitmap, box: [u, v, endU - u, endV - v] });
      }
    }
    return placed;
  }
}
