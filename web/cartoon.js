
// web/cartoon.js - a smooth surface along C-alphas: rings that are round in loops, and flat in helices and strands.

const SECTIONS = [[0.27, 0.27], [1.15, 0.22], [0.9, 0.24]]; // half the width and thickness of each kind, in angstroms
const ARROW_WIDTH = 1.6;
// A ring is its centre, the unit vectors of its width and its thickness, those two sizes, and its colour.
const SIDE_AT = 3, UP_AT = 6, WIDTH_AT = 9, COLOUR_AT = 11, RING_NUMBERS = 14;

// For each residue of an unbroken run: where the cartoon passes, how fast and which way, and which way it is wide.
function guideOf(places, kinds) {
  const last = places.length - 1, clamped = (items, i) => items[Math.min(Math.max(i, 0), last)];
  const blend = (items, i) => times(plus(plus(clamped(items, i - 1), clamped(items, i + 1)), times(items[i], 2)), 0.25);
  const smoothing = [0.45, 0, 1]; // a strand's pleats go altogether
  const path = places.map((place, i) =>
    i % last ? plus(place, times(minus(blend(places, i), place), smoothing[kinds[i]])) : place);
  const tangents = path.map((_, i) => {
    const span = (reach) => minus(clamped(path, i + reach), clamped(path, i - reach));
    return kinds[i] === HELIX ? minus(times(span(1), 0.88), times(span(2), 0.19)) : times(span(1), 0.55); // round turns
  });
  const sides = [];
  for (let i = 0; i <= last; i++) {
    const at = Math.max(Math.min(i, last - 1), Math.min(1, last)), along = unit(tangents[i]);
    const bent = unit(cross(tangents[at], minus(blend(places, at), places[at])));
    const side = across(along, kinds[i] === COIL && i && kinds[i + 1] === COIL ? sides[i - 1] : bent);
    sides.push(i && dot(side, sides[i - 1]) < 0 ? times(side, -1) : side);
  }
  return { path, tangents, sides: sides.map((side, i) => (kinds[i] === STRAND ? unit(blend(sides, i)) : side)) };
}

// The cubic through two residues, and its direction, a share t of the way.
function between({ path, tangents }, i, t) {
  const mix = (a, b, c) =>
    plus(plus(times(minus(path[i + 1], path[i]), a), times(tangents[i], b)), times(tangents[i + 1], c));
  return [plus(path[i], mix(t * t * (3 - 2 * t), t * (1 - t) ** 2, t * t * (t - 1))),
          unit(mix(6 * t * (1 - t), (1 - t) * (1 - 3 * t), t * (3 * t - 2)))];
}

function sectionAt(kinds, i, t) {
  const [from, to] = [SECTIONS[kinds[i]], SECTIONS[kinds[i + 1]]];
  if (kinds[i] === STRAND && kinds[i + 1] === STRAND)
    return kinds[i + 2] === STRAND ? from : [ARROW_WIDTH + t * (SECTIONS[COIL][0] - ARROW_WIDTH), from[1]];
  if (kinds[i] === STRAND || kinds[i + 1] === STRAND) return SECTIONS[COIL];
  const eased = t * t * (3 - 2 * t);
  return [from[0] + eased * (to[0] - from[0]), from[1] + eased * (to[1] - from[1])];
}

const channelsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

// A residue gets two rings where the section changes in a step, as at an arrow's base.
function tubeOf(places, kinds, colours, ringsPerResidue) {
  const guide = guideOf(places, kinds), rings = [];
  for (let i = 0; i + 1 < places.length; i++)
    for (let ring = 0; ring <= ringsPerResidue; ring++) {
      const t = ring / ringsPerResidue, [centre, along] = between(guide, i, t), section = sectionAt(kinds, i, t);
      if (i && !ring && Math.abs(section[0] - rings.at(WIDTH_AT - RING_NUMBERS)) < 0.01) continue;
      const side = across(along, plus(times(guide.sides[i], 1 - t), times(guide.sides[i + 1], t)));
      rings.push(...centre, ...side, ...cross(along, side), ...section, ...channelsOf(colours[i + Math.round(t)]));
    }
  const closed = (ring) => ring.fill(0.01, WIDTH_AT, COLOUR_AT);
  return Float32Array.from(closed(rings.slice(0, RING_NUMBERS)).concat(rings, closed(rings.slice(-RING_NUMBERS))));
}

// Each trace is a list of residues with a `place` and a `colour`. Larger scenes get coarser surfaces.
function cartoonOf(traces) {
  const residues = sum(traces, (trace) => trace.length), tubes = [];
  const [ringsPerResidue, corners] = residues < 1200 ? [8, 12] : residues < 6000 ? [4, 8] : [2, 4];
  for (const trace of traces) {
    const places = trace.map(({ place }) => place), colours = trace.map(({ colour }) => colour);
    const kinds = secondaryStructure(places);
    for (let first = 0, end = 1; first < trace.length; first = end++) {
      while (isBonded(places, end - 1)) end++;
      const run = (items) => items.slice(first, end);
      if (end - first > 1) tubes.push(tubeOf(run(places), run(kinds), run(colours), ringsPerResidue));
    }
  }
  return { tubes, corners };
}
