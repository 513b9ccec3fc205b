
// web/alignment.js - two aligned sequences, in blocks that wrap to any width.

const BLOCK_COLUMNS = 10;
const CLOSE = 5; // angstroms, as TM-align marks its pairs

function alignmentView(query, hit, colour) {
  const target = hit.target.residues;
  const columns = hit.columns.map(([q, t]) => {
    const isPair = q >= 0 && t >= 0;
    const isClose = isPair && distance(query[q].place, hit.ontoQuery(target[t].place)) < CLOSE;
    const letters = [query[q]?.letter ?? "-", target[t]?.letter ?? "-"];
    const kind = [isClose ? "close" : isPair ? "far" : "alone", isPair && letters[0] === letters[1] ? "same" : ""];
    return { letters, kind: kind.join(" "), ids: [query[q]?.id, t >= 0 && String(t + 1)] };
  });
  const blocks = [];
  for (let first = 0; first < columns.length; first += BLOCK_COLUMNS) {
    const block = columns.slice(first, first + BLOCK_COLUMNS);
    const number = (side) => {
      const at = block.findIndex(({ ids }) => ids[side]);
      return html("small", { style: { "margin-left": share(at, BLOCK_COLUMNS) } }, block[at]?.ids[side]);
    };
    const letters = (side, name) =>
      html("div", { class: name }, block.map((column) => html("span", { class: column.kind }, column.letters[side])));
    blocks.push(html("div", {}, number(0), letters(0, "query"), letters(1, "target"), number(1)));
  }
  return html("div", { class: "alignment", style: { "--domain": colour } }, blocks);
}
