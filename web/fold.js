
// web/fold.js - helices and strands, judged from C-alphas alone. Distances are in angstroms.

const COIL = 0, HELIX = 1, STRAND = 2;
const LONGEST_BOND = 4.8, PAIRED = 6.0, LEAST_STRAND = 3;

const isBonded = (places, i) => i >= 0 && i + 1 < places.length && distance(places[i], places[i + 1]) < LONGEST_BOND;

// Calls `visit` with each pair of indices, both ways round, whose places are within `reach`.
function forNeighbours(places, indices, reach, visit) {
  const cells = new Map(), keyOf = (cell) => cell.join();
  const cellOf = (i) => places[i].map((value) => Math.floor(value / reach));
  for (const i of indices) {
    const key = keyOf(cellOf(i));
    if (!cells.get(key)?.push(i)) cells.set(key, [i]);
  }
  for (const i of indices)
    for (let around = 0; around < 27; around++) {
      const offset = [(around % 3) - 1, (Math.floor(around / 3) % 3) - 1, Math.floor(around / 9) - 1];
      for (const j of cells.get(keyOf(plus(cellOf(i), offset))) ?? [])
        if (distance(places[i], places[j]) < reach) visit(i, j);
    }
}

function secondaryStructure(places) {
  const kinds = new Uint8Array(places.length);
  const apart = (i, j) => (places[i] && places[j] ? distance(places[i], places[j]) : NaN);
  const turns = (i) =>
    apart(i, i + 2) < 6.2 && Math.abs(apart(i, i + 3) - 5.2) < 0.9 && Math.abs(apart(i, i + 4) - 6.2) < 0.9;
  for (let i = 0; i < places.length; i++) if (turns(i) && turns(i + 1)) kinds.fill(HELIX, i, i + 6);

  const isExtended = (i) =>
    kinds[i] === COIL && apart(i - 1, i + 1) > 5.9 && isBonded(places, i - 1) && isBonded(places, i);
  const paired = new Set();
  forNeighbours(places, [...places.keys()].filter(isExtended), PAIRED, (i, j) => {
    const runsAlong = (way) => Math.max(apart(i - 1, j - way), apart(i + 1, j + way)) < PAIRED + 0.4;
    if (Math.abs(i - j) > 3 && (runsAlong(1) || runsAlong(-1))) paired.add(i);
  });
  const inSheet = (i) => kinds[i] !== HELIX && (paired.has(i) || (paired.has(i - 1) && paired.has(i + 1)) ||
                                                 (isExtended(i) && (paired.has(i - 1) || paired.has(i + 1))));
  for (let first = 0, end = 0; first < places.length; first = ++end) {
    while (end < places.length && inSheet(end)) end++;
    if (end - first >= LEAST_STRAND) kinds.fill(STRAND, first, end);
  }
  return kinds;
}
