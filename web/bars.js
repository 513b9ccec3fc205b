
// web/bars.js - domains as boxes along a chain, with its pLDDT above and its numbers below.

const longestRange = (ranges) => ranges.reduce((a, b) => (lengthOf([b]) > lengthOf([a]) ? b : a));

// Makes a box for each range of each part. `boxOf` takes the part, and whether this is its longest range.
function bar(length, parts, boxOf) {
  const boxes = parts.map((part) =>
    part.ranges.map((range) => {
      const style = { left: share(range[0], length), width: share(lengthOf([range]), length) };
      return fill(boxOf(part, range === longestRange(part.ranges)), { style }, []);
    }));
  return html("div", { class: "bar" }, boxes);
}

const boxLabel = (...lines) => lines.map((line) => line && html("span", {}, line));

// A picture that takes the shape of its box.
const stretched = (kind, width, height, ...children) =>
  svg("svg", { class: kind, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
    children);

function plddtProfile(residues) {
  const paths = new Map(PLDDT_BANDS.map(([, colour]) => [colour, ""]));
  for (let first = 0, end = 0; first < residues.length; first = end) {
    const { plddt } = residues[first], colour = plddtColour(plddt);
    while (residues[end]?.plddt === plddt) end++;
    paths.set(colour, `${paths.get(colour)}M${first} 100v${-plddt}H${end}V100z`);
  }
  return stretched("profile", residues.length, 100, [...paths].map(([colour, d]) => svg("path", { d, fill: colour })));
}

// Both ends, and round numbers that are clear of them and of each other.
function axis(residues) {
  const { length } = residues, power = 10 ** Math.floor(Math.log10(length / 6));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => length <= 6 * factor * power));
  const ticks = [residues[0]];
  for (const residue of residues) {
    const room = Math.min(residue.index - ticks.at(-1).index, length - 1 - residue.index);
    if (residue.id % step === 0 && room > length / 10) ticks.push(residue);
  }
  ticks.push(residues.at(-1));
  return html("div", { class: "axis", "aria-hidden": true },
    ticks.map(({ index, id }) => html("span", { style: { left: share(index + 0.5, length) } }, id)));
}
