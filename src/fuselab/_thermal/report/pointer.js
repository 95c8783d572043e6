// Shows the value and the position of the thermal pixel beneath the pointer.
const NO_DATA = 65535;
const readout = document.getElementById("readout");
let held = { shot: null, grid: null }; // one shot's values, as a long report has too many to keep
let moves = 0;

async function unpacked(shot) {
  const grid = JSON.parse(shot.querySelector("script").textContent);
  const packed = Uint8Array.from(atob(grid.values), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const levels = new Uint16Array(bytes.length / 2);
  for (let i = 0; i < levels.length; i++) {
    levels[i] = (i ? levels[i - 1] : 0) + bytes[i] + 256 * bytes[levels.length + i];
  }
  return { ...grid, levels };
}

function onSensor(picture, event, grid) {
  const box = picture.getBoundingClientRect();
  const u = (event.clientX - box.left) / box.width, v = (event.clientY - box.top) / box.height;
  const m = JSON.parse(picture.dataset.toSensor), depth = m[6] * u + m[7] * v + m[8];
  const middleX = (grid.width - 1) / 2, middleY = (grid.height - 1) / 2;
  const x = (m[0] * u + m[1] * v + m[2]) / depth - middleX;
  const y = (m[3] * u + m[4] * v + m[5]) / depth - middleY;
  const reach = (x * x + y * y) / (middleX ** 2 + middleY ** 2);
  let growth = 1;
  for (let round = 0; round < 20; round++) {
    growth = 1 + Number(picture.dataset.lens) * Math.min(reach / growth ** 2, 1);
  }
  return [Math.round(middleX + x / growth), Math.round(middleY + y / growth)];
}

function reading(grid, x, y) {
  if (!(x >= 0 && y >= 0 && x < grid.width && y < grid.height)) return "outside the thermal view";
  const column = Math.floor(x / grid.step), row = Math.floor(y / grid.step);
  const level = grid.levels[row * Math.ceil(grid.width / grid.step) + column];
  const value = (grid.least + level) / 10 ** grid.decimals;
  const text = grid.unit ? `${value.toFixed(1)} ${grid.unit}` : `${Number(value.toPrecision(7))}`;
  return `${level === NO_DATA ? "no data" : text} at ${column * grid.step}, ${row * grid.step}`;
}

addEventListener("beforeprint", () => {
  for (const picture of document.images) picture.loading = "eager";
});

document.addEventListener("pointermove", async (event) => {
  const move = ++moves, picture = event.target.closest("img[data-to-sensor]");
  if (!picture) {
    readout.hidden = true;
    return;
  }
  const shot = picture.closest("section");
  if (held.shot !== shot) held = { shot, grid: unpacked(shot) };
  const grid = await held.grid;
  if (move !== moves) return;
  readout.textContent = reading(grid, ...onSensor(picture, event, grid));
  readout.hidden = false;
  readout.style.left = `${Math.min(event.clientX + 14, innerWidth - readout.offsetWidth - 20)}px`;
  readout.style.top = `${event.clientY + 18}px`;
});
