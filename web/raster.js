
// web/raster.js - draws a cartoon into pixels, with a depth buffer, light, haze and outlines. It does without WebGL,
// which the remote desktops of clusters often lack.

const LIGHT = unit([-0.35, 0.5, 0.8]), GLINT = unit(plus(LIGHT, [0, 0, 1]));
const HAZE = 0.55; // how far the farthest parts fade into the background
const EDGE = 1.5; // angstroms of depth between neighbouring pixels that make an outline
const FAR = -1e30;
const VERTEX_NUMBERS = 6; // x and y in pixels, depth, and colour

// `view` has the `rotation`, the `centre` and `radius` of the scene, pixels per angstrom as `scale`, a `shift` in
// angstroms, and the channels of the `background`.
function shadeRing(vertices, tube, at, circle, view, image) {
  const { rotation, scale, radius, shift, background } = view;
  const vector = (offset) => [tube[at + offset], tube[at + offset + 1], tube[at + offset + 2]];
  const centre = turned(rotation, minus(vector(0), view.centre));
  const side = turned(rotation, vector(SIDE_AT)), up = turned(rotation, vector(UP_AT));
  const width = tube[at + WIDTH_AT], thickness = tube[at + WIDTH_AT + 1];
  const haze = HAZE * Math.min(Math.max(0.4 - centre[2] / (1.5 * radius), 0), 1);
  for (let corner = 0, v = 0; corner < circle.length; corner++, v += VERTEX_NUMBERS) {
    const cos = circle[corner][0], sin = circle[corner][1], a = width * cos, b = thickness * sin;
    vertices[v] = image.width / 2 + scale * (shift[0] + centre[0] + a * side[0] + b * up[0]);
    vertices[v + 1] = image.height / 2 - scale * (shift[1] + centre[1] + a * side[1] + b * up[1]);
    vertices[v + 2] = centre[2] + a * side[2] + b * up[2];
    const sideways = thickness * cos, upwards = width * sin, size = Math.sqrt(sideways ** 2 + upwards ** 2);
    const lit = (sideways * dot(side, LIGHT) + upwards * dot(up, LIGHT)) / size;
    const glint = 70 * Math.max((sideways * dot(side, GLINT) + upwards * dot(up, GLINT)) / size, 0) ** 24;
    for (let channel = 0; channel < 3; channel++) {
      const own = tube[at + COLOUR_AT + channel] * (0.52 + 0.53 * Math.max(lit, 0)) + glint;
      vertices[v + 3 + channel] = own + haze * (background[channel] - own);
    }
  }
}

// The corners are at offsets a, b and c of `v`. One that faces away is not drawn.
function fillTriangle(image, depths, v, a, b, c) {
  const x = v[a], y = v[a + 1], bx = v[b] - x, by = v[b + 1] - y, cx = v[c] - x, cy = v[c + 1] - y;
  const area = bx * cy - by * cx;
  if (!(area > 0)) return;
  const { width, height, data } = image;
  const left = Math.max(Math.ceil(x + Math.min(0, bx, cx)), 0), right = Math.min(x + Math.max(0, bx, cx), width - 1);
  const top = Math.max(Math.ceil(y + Math.min(0, by, cy)), 0), bottom = Math.min(y + Math.max(0, by, cy), height - 1);
  for (let row = top; row <= bottom; row++)
    for (let column = left; column <= right; column++) {
      const ofB = ((column - x) * cy - (row - y) * cx) / area, ofC = ((row - y) * bx - (column - x) * by) / area;
      const ofA = 1 - ofB - ofC, pixel = row * width + column;
      if (ofA < 0 || ofB < 0 || ofC < 0) continue;
      const depth = ofA * v[a + 2] + ofB * v[b + 2] + ofC * v[c + 2];
      if (depth <= depths[pixel]) continue;
      depths[pixel] = depth;
      for (let n = 3; n < VERTEX_NUMBERS; n++)
        data[4 * pixel + n - 3] = ofA * v[a + n] + ofB * v[b + n] + ofC * v[c + n];
      data[4 * pixel + 3] = 255;
    }
}

// Darkens what lies `reach` pixels from something far behind it.
function outline({ width, height, data }, depths, reach) {
  const down = reach * width;
  for (let pixel = down; pixel < width * height - down; pixel++) {
    if (depths[pixel] <= FAR) continue;
    const behind = Math.min(depths[pixel - reach], depths[pixel + reach], depths[pixel - down], depths[pixel + down]);
    if (depths[pixel] - behind > EDGE) for (let channel = 0; channel < 3; channel++) data[4 * pixel + channel] *= 0.62;
  }
}

// The background stays clear.
function drawCartoon({ tubes, corners }, view, width, height) {
  const image = new ImageData(width, height), depths = new Float32Array(width * height).fill(2 * FAR);
  const circle = Array.from({ length: corners }, (_, i) => cosAndSin((2 * Math.PI * i) / corners));
  const size = corners * VERTEX_NUMBERS, rings = new Float64Array(2 * size), newer = rings.subarray(size);
  for (const tube of tubes)
    for (let at = 0; at < tube.length; at += RING_NUMBERS) {
      rings.copyWithin(0, size);
      shadeRing(newer, tube, at, circle, view, image);
      for (let one = 0; at && one < size; one += VERTEX_NUMBERS) {
        const next = (one + VERTEX_NUMBERS) % size;
        fillTriangle(image, depths, rings, one, size + one, next);
        fillTriangle(image, depths, rings, next, size + one, size + next);
      }
    }
  outline(image, depths, Math.max(1, Math.round(view.scale / 16)));
  return image;
}
