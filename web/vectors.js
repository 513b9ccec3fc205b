
// web/vectors.js - a vector is an array of three numbers, and a matrix an array of three rows.

const plus = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const times = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const norm = (a) => Math.sqrt(dot(a, a));
const distance = (a, b) => norm(minus(a, b));
const unit = (a) => (norm(a) > 1e-9 ? times(a, 1 / norm(a)) : [1, 0, 0]);
const cosAndSin = (angle) => [Math.cos(angle), Math.sin(angle)];
const centreOf = (places) => times(places.reduce(plus), 1 / places.length);

const turned = (matrix, a) => matrix.map((row) => dot(row, a));
const transposed = (matrix) => [0, 1, 2].map((column) => matrix.map((row) => row[column]));
const product = (left, right) => left.map((row) => turned(transposed(right), row));

// A unit vector across `axis`, which is one too, and as near to `hint` as can be.
function across(axis, hint) {
  const rest = minus(hint, times(axis, dot(hint, axis)));
  return unit(norm(rest) > 1e-6 ? rest : cross(axis, Math.abs(axis[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0]));
}

// The rotation after which the places spread most along x, and least along z.
function principalAxes(places) {
  const centre = centreOf(places), offsets = places.map((place) => minus(place, centre));
  const spread = [0, 1, 2].map((i) => [0, 1, 2].map((j) => sum(offsets, (offset) => offset[i] * offset[j])));
  let x = [0.8, 0.48, 0.36], y = [0, 0.6, -0.8];
  for (let round = 0; round < 50; round++) {
    x = unit(turned(spread, x));
    y = across(x, turned(spread, y));
  }
  return [x, y, cross(x, y)];
}
