
// web/matches.js - chains that match all of a query's domains, as two bars with the partners linked.

const CATEGORIES = ["domains in another order", "same order, with domains between", "same order, with domains around",
                    "same architecture"];
const UNMATCHED = "#c3c8cf";

// Where the targets lie along their chain. A database that does not say gets them end to end.
function layOut(targets) {
  for (const field of ["positions", "chopping"]) {
    const ranges = targets.map((target) => rangesOf(target[field])), all = ranges.flat().sort((a, b) => a[0] - b[0]);
    const isSound = all.every(([first, end], i) => first < end && (!i || first >= all[i - 1][1]));
    if (!isSound || ranges.some((own) => !own.length)) continue;
    const known = targets[0].chainLength, start = known ? 0 : all[0][0];
    return { length: Math.max(known, all.at(-1)[1] - start),
             ranges: ranges.map((own) => own.map(([first, end]) => [first - start, end - start])) };
  }
  let length = 0;
  const ranges = targets.map(({ residues }) => [[length, (length += residues.length)]]);
  return { length, ranges };
}

function linkedBars(report, chain, match) {
  const { targets, partners } = match, layout = layOut(targets), width = Math.max(chain.length, layout.length);
  const colours = partnerColours(report, chain, match);
  const row = (name, length, parts) =>
    html("div", { class: "linked", style: { width: share(length, width) }, role: "group", "aria-label": name },
      bar(length, parts, ({ colour, title, lines }, isMain) =>
        html("span", { class: "box", title, style: { background: colour } }, isMain && boxLabel(...lines))));
  const upper = chain.domains.map((domain) => ({
    ranges: domain.ranges, colour: domainColour(report, domain), title: domain.name,
    lines: [domain.code || `Domain ${domain.number}`, dashed(domain.chopping)],
  }));
  const lower = targets.map((target, i) => {
    const score = partners.find(({ index }) => index === i)?.score;
    return { ranges: layout.ranges[i], colour: colours[i],
             title: phrases(target.name, target.code, nameOf(report, target.code), score && `TM-score ${score}`),
             lines: [target.code || target.name, score ? `TM ${fixed(score, 2)}` : "unmatched"] };
  });
  const widestFirst = [...upper.keys()].sort((p, q) => chain.domains[q].length - chain.domains[p].length);
  const links = widestFirst.map((q) => {
    const [a, b] = longestRange(upper[q].ranges), [c, d] = longestRange(lower[partners[q].index].ranges);
    return svg("path", { d: `M${a} 0H${b}C${b} 5 ${d} 5 ${d} 10H${c}C${c} 5 ${a} 5 ${a} 0z`, fill: upper[q].colour });
  });
  return [row(chain.name, chain.length, upper), stretched("links", width, 10, links),
          row(targets[0].chain, layout.length, lower)];
}

function partnerColours(report, chain, { targets, partners }) {
  const colours = targets.map(() => UNMATCHED);
  partners.forEach(({ index }, q) => (colours[index] = domainColour(report, chain.domains[q])));
  return colours;
}

// Domains that were each saved about an origin of their own would lie in a heap, and are set in a row.
function matchScene(report, chain, match) {
  const colours = partnerColours(report, chain, match);
  const centres = match.targets.map(({ residues }) => centreOf(residues.map(({ place }) => place)));
  const isHeap = centres.some((centre, i) => i && distance(centre, centres[i - 1]) < 8);
  let end = 0;
  const traces = match.targets.map(({ residues }, i) => {
    const radius = 4.5 * Math.cbrt(residues.length);
    const shift = isHeap ? minus([(end += 2 * radius) - radius, 0, 0], centres[i]) : [0, 0, 0];
    return residues.map(({ place }) => ({ place: plus(place, shift), colour: colours[i] }));
  });
  const name = match.targets[0].chain;
  return { name, traces, fit: traces.flat().map(({ place }) => place),
           keys: match.targets.map((target, i) => [colours[i], target.name]) };
}

function matchesCard(report, chain, chainScene) {
  const matches = matchesOf(report, chain), figure = html("div", { class: "match" });
  const queryViewer = new Viewer(), hitViewer = new Viewer();
  const choose = (match) => {
    replace(figure, html("h3", {}, chain.name), linkedBars(report, chain, match),
      html("h3", {}, match.targets[0].chain, html("small", {}, CATEGORIES[match.category])));
    hitViewer.show(matchScene(report, chain, match));
  };
  queryViewer.show(chainScene);
  choose(matches[0]);
  const columns = [
    { title: "Chain", value: ({ targets }) => targets[0].chain, cell: ({ targets }) => rowButton(targets[0].chain) },
    { title: "Category", value: ({ category }) => `${category}: ${CATEGORIES[category]}` },
    numberColumn("Domains", ({ targets }) => targets.length, 0),
    numberColumn("Mean TM", ({ partners }) => sum(partners, ({ score }) => score) / partners.length, 3,
                 { hint: "The mean of each pair's higher TM-score" }),
  ];
  return card("Chains that match every domain", null,
    figure,
    html("div", { class: "pair" }, queryViewer.element, hitViewer.element),
    sortableTable(columns, matches, { pageSize: 8, choose, chosen: matches[0], label: "Matching chains" }),
    chain.hasMore && html("p", { class: "note" }, `These are the best ${matches.length}. The run's table has more.`));
}
