
// web/chain.js - one chain: its domains along the sequence, and for the chosen one its hits, in a table and in 3D.

const HIT_COLOUR = "#a9afba", LOOSE_COLOUR = "#c8c8c8";

const chainAddress = (chain, domain) => `#chain=${chain.index + 1}${domain ? `&domain=${domain.index + 1}` : ""}`;
const domainTitle = (domain) => (domain.number ? `Domain ${domain.number}` : "Whole chain");
const statusBadge = ({ status }) => status && html("span", { class: "badge", "data-status": status }, status);
const coloured = (residues, colourOf) =>
  residues.map((residue) => ({ place: residue.place, colour: colourOf(residue) }));

// Long loose stretches would leave the domains small, so only the domains are sure to fit.
function chainScenes(report, chain, residues) {
  const colours = residues.map(() => LOOSE_COLOUR);
  for (const domain of chain.domains)
    for (const [first, end] of domain.ranges) colours.fill(domainColour(report, domain), first, end);
  const inDomains = chain.domains.flatMap(({ ranges }) => within(ranges, residues));
  const whole = { name: chain.name, fit: (inDomains.length ? inDomains : residues).map(({ place }) => place) };
  const keys = chain.domains.slice(0, report.colours.length)
    .map((domain) => [domainColour(report, domain), domainTitle(domain)]);
  return {
    Domains: { ...whole, keys, traces: [coloured(residues, ({ index }) => colours[index])] },
    pLDDT: chain.plddt !== null &&
      { ...whole, keys: plddtLegend(), traces: [coloured(residues, ({ plddt }) => plddtColour(plddt))] },
  };
}

function superposedScene(domain, colour, query, fit, hit) {
  const moved = hit.target.residues.map(({ place }) => ({ place: hit.ontoQuery(place), colour: HIT_COLOUR }));
  return { name: `${domain.name} with ${hit.target.name}`, fit, traces: [coloured(query, () => colour), moved],
           keys: [[colour, domainTitle(domain)], [HIT_COLOUR, hit.target.name]] };
}

function hitColumns(report, hits) {
  const isLabelled = hits.some(({ target }) => target.code), name = ({ target }) => nameOf(report, target.code);
  const shortEvalue = ({ evalue }) => (evalue && evalue < 0.01 ? evalue.toExponential(0) : evalue);
  return [
    numberColumn("#", ({ rank }) => rank + 1, 0, { rises: true, hint: "Rank" }),
    { title: "Target", value: ({ target }) => target.name, cell: ({ target }) => rowButton(target.name) },
    isLabelled && { title: "CATH", value: ({ target }) => target.code },
    hits.some(name) && { title: "Name", value: name, class: "long" },
    numberColumn("P(superfamily)", (hit) => hit.superfamily, 2, { hint: "Probability of the same superfamily" }),
    numberColumn("P(fold)", (hit) => hit.fold, 2, { hint: "Probability of the same fold" }),
    numberColumn("E-value", (hit) => hit.evalue, 0, { rises: true, cell: shortEvalue }),
    numberColumn("TM query", (hit) => hit.queryTm, 3, { hint: "TM-score, by the query's length" }),
    numberColumn("TM target", (hit) => hit.targetTm, 3, { hint: "TM-score, by the target's length" }),
    numberColumn("RMSD", (hit) => hit.rmsd, 2, { rises: true, hint: "Of the aligned pairs, in ångströms" }),
    numberColumn("Aligned", (hit) => hit.aligned, 0, { cell: (hit) => `${hit.aligned}/${hit.target.residues.length}`,
                                                       hint: "Aligned residues, of the target's" }),
    numberColumn("Identity", (hit) => hit.identity, 0, { cell: (hit) => percent(hit.identity, 1) }),
    numberColumn("Cosine", (hit) => hit.cosine, 2, { hint: "Of the two embeddings" }),
  ].filter(Boolean);
}

function domainSummary(report, domain) {
  const lineage = [1, 2, 3].map((level) => codeAt(domain.code, level))
    .filter((code) => code !== domain.code && report.names.has(code)).map((code) => report.names.get(code));
  const meaning = domain.status === "hit" && !domain.code ? "" : STATUS_MEANINGS[domain.status];
  return [
    html("header", {}, html("h2", {}, swatch(domainColour(report, domain)), domainTitle(domain)), statusBadge(domain)),
    domain.code && html("p", { class: "call" }, html("b", {}, domain.code), " ", report.names.get(domain.code)),
    lineage.length > 0 && html("p", { class: "note" }, lineage.join(" › ")),
    meaning && html("p", { class: "note" }, meaning),
    facts([["Residues", dashed(domain.chopping)], ["Length", count(domain.length)], ["pLDDT", fixed(domain.plddt, 1)],
           ["Cut confidence", fixed(domain.cutConfidence, 2)], ["Label confidence", fixed(domain.confidence, 2)],
           ["Best target", domain.target]]),
  ];
}

class ChainView {
  constructor(report, chain, domain) {
    Object.assign(this, { report, chain, residues: residuesOf(chain), viewer: new Viewer(), sceneName: "Superposed" });
    this.scenes = chainScenes(report, chain, this.residues);
    this.summary = html("section", { class: "card summary" });
    this.alignment = html("section", { class: "card" });
    this.hits = html("section", { class: "card" });
    this.sceneSwitcher = html("header");
    this.element = html("div", { class: "stack" },
      this.track(),
      html("div", { class: "pair" },
        html("div", { class: "stack" }, this.summary, this.alignment),
        html("section", { class: "card stage" }, this.sceneSwitcher, this.viewer.element)),
      this.hits,
      chain.matchLines.length > 0 && matchesCard(report, chain, this.scenes.Domains));
    if (domain) this.chooseDomain(domain);
    else {
      replace(this.summary, html("h2", {}, "No domain"), html("p", { class: "note" }, "None was found in this chain."));
      this.showAlone(this.residues);
    }
  }

  // For residues that have no hit to be shown with.
  showAlone(residues) {
    this.hits.hidden = true;
    replace(this.alignment, html("header", {}, html("h2", {}, "Sequence")),
      html("p", { class: "sequence" }, residues.map(({ letter }) => letter).join("")));
    this.showScenes(null);
  }

  track() {
    const { report, chain, residues } = this;
    const choose = (domain) => {
      history.replaceState(null, "", chainAddress(chain, domain));
      this.chooseDomain(domain);
    };
    this.boxes = [];
    const boxOf = (domain, isMain) => {
      const label = shownCode(domain.code) || domain.target || domain.status || dashed(domain.chopping);
      const heading = domain.number ? [domain.number, html("i", {}, ` · ${label}`)] : label;
      const box = html("button", {
        class: "box", style: { background: domainColour(report, domain) }, tabindex: isMain ? null : -1,
        title: phrases(domainTitle(domain), dashed(domain.chopping), label), click: () => choose(domain),
      }, isMain ? boxLabel(heading, nameOf(report, domain.code)) : boxLabel(domain.number));
      this.boxes.push([box, domain]);
      return box;
    };
    const covered = sum(chain.domains, ({ length }) => length);
    return html("section", { class: "card track" },
      html("header", {}, html("h1", { tabindex: -1 }, chain.name),
        facts([["Gene", chain.gene], ["UniProt", chain.accession], ["Residues", count(chain.length)],
               ["In domains", percent(covered, chain.length)], ["pLDDT", fixed(chain.plddt, 1)]])),
      chain.plddt !== null && plddtProfile(residues),
      bar(chain.length, chain.domains, boxOf),
      axis(residues),
      chain.plddt !== null && legend(plddtLegend()),
      chain.isFragment && html("p", { class: "note" },
        "This is one of a protein's overlapping fragments. A domain is shown only where it is most central."));
  }

  chooseDomain(domain) {
    const { report } = this, colour = domainColour(report, domain), query = within(domain.searched, this.residues);
    const hits = hitsOf(report, domain, query), fit = query.map(({ place }) => place);
    for (const [box, own] of this.boxes) box.setAttribute("aria-pressed", own === domain);
    replace(this.summary, domainSummary(report, domain));
    if (!hits.length) return this.showAlone(query);
    this.hits.hidden = false;

    const show = (hit) => {
      replace(this.alignment, html("header", {}, html("h2", {}, `Alignment with ${hit.target.name}`)),
        alignmentView(query, hit, colour),
        html("p", { class: "note" },
          `The query is above. Shaded pairs lie within ${CLOSE} Å, and bold ones are identical.`));
      this.showScenes(superposedScene(domain, colour, query, fit, hit));
    };
    const choose = (hit) => {
      this.sceneName = "Superposed";
      show(hit);
    };
    const chosen = hits.find(({ target }) => target.name === domain.target) ?? hits[0];
    replace(this.hits,
      html("header", {}, html("h2", {}, hasHit(domain) ? "Hits" : "Nearest structures, none of them a match")),
      sortableTable(hitColumns(report, hits), hits, { pageSize: 10, choose, chosen, label: "Hits" }),
      domain.hasMore && html("p", { class: "note" }, `These are the best ${hits.length}. The run's table has more.`));
    show(chosen);
  }

  showScenes(superposed) {
    const scenes = Object.entries({ Superposed: superposed, ...this.scenes }).filter(([, scene]) => scene);
    const chosen = Math.max(scenes.findIndex(([name]) => name === this.sceneName), 0);
    replace(this.sceneSwitcher, switcher("What to show in 3D", scenes.map(([name]) => name), chosen, (index) => {
      this.sceneName = scenes[index][0];
      this.viewer.show(scenes[index][1]);
    }));
    this.viewer.show(scenes[chosen][1]);
  }
}
