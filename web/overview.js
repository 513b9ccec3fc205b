
// web/overview.js - all the chains of a run: how much is covered, what is commonest, what is new, and a list.

const RANKED = 10;
const LEVEL_NAMES = ["Class", "Architecture", "Fold", "Superfamily"];
const LEVEL_PLURALS = ["classes", "CATH architectures", "folds", "superfamilies"];
const STATUS_COLOURS = new Map([
  ["match", "#2f7fd1"], ["hit", "#2f7fd1"], ["partial", "#8fc1f0"], ["in a domain", "#2f7fd1"], ["no match", "#f2a23c"],
  ["no hit", "#f2a23c"], ["not globular", "#a78fe8"], ["low pLDDT", "#e987b5"],
]);

function coverageCard(report, proteins, domains) {
  const residues = sum(proteins, ({ length }) => length);
  const byStatus = groupBy(domains, ({ status }) => status || "in a domain");
  const parts = [...STATUS_COLOURS].filter(([status]) => byStatus.has(status)).map(([status, colour]) => {
    const own = byStatus.get(status);
    return { colour, name: status, residues: sum(own, ({ length }) => length), domains: own.length };
  });
  parts.push({ colour: "var(--line)", name: "in no domain", residues: residues - sum(parts, (part) => part.residues) });
  const found = domains.filter(hasHit), figure = (value, meaning) => html("div", {}, html("b", {}, value), meaning);
  const isSearched = report.command !== "segment", withHit = sum(proteins, (protein) => protein.domains.some(hasHit));
  const noun = report.chains.some(({ isFragment }) => isFragment) ? "proteins" : "chains";
  return card("Coverage", null,
    html("div", { class: "figures" },
      figure(count(proteins.length), noun),
      figure(count(domains.length), "domains"),
      isSearched
        ? [figure(percent(found.length, domains.length), "of domains have a hit"),
           figure(percent(sum(found, ({ length }) => length), residues), "of residues lie in such a domain"),
           figure(percent(withHit, proteins.length), `of ${noun} have one`)]
        : figure(count(sum(proteins, (protein) => protein.domains.length > 1)), "with several domains")),
    html("div", { class: "stacked" },
      parts.map((part) => html("i", { style: { background: part.colour, width: share(part.residues, residues) } }))),
    legend(parts.filter((part) => part.residues).map((part) => [part.colour, [
      part.name,
      html("small", {}, `${percent(part.residues, residues)} of residues`,
        part.domains && `, ${counted(part.domains, "domain")}`),
    ]])));
}

// Each entry has a `label`, a `size`, the `colour` of its bar, and what to do on a `click`.
function ranking(entries) {
  if (!entries.length) return html("p", { class: "note" }, "There are none.");
  return html("ol", { class: "ranking" }, entries.map(({ label, size, colour, click }) =>
    html("li", {}, html("button", { click },
      html("span", { class: "label" }, label),
      html("span", { class: "gauge" },
        html("i", { style: { width: share(size, entries[0].size), background: colour } })),
      html("span", { class: "number" }, count(size))))));
}

function familiesCard(report, domains, list) {
  const body = html("div"), title = html("span"), byCode = groupBy(domains, ({ code }) => code);
  const show = (index) => {
    const nodes = Array.from(groupBy(byCode.keys(), (code) => codeAt(code, index + 1)),
      ([node, codes]) => [node, codes.flatMap((code) => byCode.get(code))]).sort((a, b) => b[1].length - a[1].length);
    title.textContent = `Commonest ${LEVEL_PLURALS[index]}`;
    replace(body, ranking(nodes.slice(0, RANKED).map(([code, own]) => ({
      label: [html("b", {}, code), " ", nameOf(report, code)], size: own.length, colour: classOf(code)[0],
      click: () => list(`Chains with ${code}`, [...new Set(own.map(({ chain }) => chain))]),
    }))));
  };
  show(3);
  return card(title, [...byCode.keys()].some(isCath) && switcher("Level of CATH", LEVEL_NAMES, 3, show), body);
}

function architecturesCard(report, proteins, list) {
  const chip = ([code, repeats]) =>
    html("span", { class: "chip", title: nameOf(report, code), style: { background: classOf(code)[0] } },
      shownCode(code), repeats > 1 && html("b", {}, ` ×${repeats}`));
  return card("Commonest multi-domain architectures", null,
    ranking(commonest(proteins, architectureOf).slice(0, RANKED).map(([key, own]) => ({
      label: runsOf(JSON.parse(key)).map(chip), size: own.length, colour: "var(--muted)",
      click: () => list(`Chains with ${JSON.parse(key).join(" + ")}`, own.flatMap(({ chains }) => chains)),
    }))));
}

const chainLink = (chain, domain) => html("a", { href: chainAddress(chain, domain) }, chain.name);

function orphansCard(orphans) {
  const columns = [
    { title: "Chain", value: ({ chain }) => chain.name, cell: (domain) => chainLink(domain.chain, domain) },
    orphans.some(({ chain }) => chain.gene) && { title: "Gene", value: ({ chain }) => chain.gene },
    { title: "Residues", value: ({ chopping }) => dashed(chopping), class: "long" },
    numberColumn("Length", ({ length }) => length, 0),
    orphans.some(({ plddt }) => plddt !== null) && numberColumn("pLDDT", ({ plddt }) => plddt, 1),
    orphans[0].cutConfidence !== null && numberColumn("Cut confidence", ({ cutConfidence }) => cutConfidence, 2),
  ].filter(Boolean);
  orphans.sort((a, b) => b.plddt - a.plddt);
  return card("Confident domains without a match", html("span", { class: "note" }, counted(orphans.length, "domain")),
    sortableTable(columns, orphans, { pageSize: RANKED, label: "Confident domains without a match" }));
}

function chainsTable(report, chains) {
  const isSearched = report.command !== "segment", minor = { class: "minor" };
  const boxOf = (domain, isMain) => html("a", {
    class: "box", href: chainAddress(domain.chain, domain), tabindex: -1,
    style: { background: isSearched ? classColour(domain) : domainColour(report, domain) },
    title: phrases(dashed(domain.chopping), domain.status, domain.code, nameOf(report, domain.code)),
  }, isMain && boxLabel(shownCode(domain.code)));
  const columns = [
    { title: "Chain", value: ({ name }) => name, cell: (chain) => chainLink(chain) },
    chains.some(({ gene }) => gene) && { title: "Gene", value: ({ gene }) => gene, ...minor },
    numberColumn("Length", ({ length }) => length, 0, minor),
    chains.some(({ plddt }) => plddt !== null) && numberColumn("pLDDT", ({ plddt }) => plddt, 1, minor),
    numberColumn("Domains", ({ domains }) => domains.length, 0, minor),
    chains.some(({ matchLines }) => matchLines.length) &&
      numberColumn("Matches", ({ matchLines }) => matchLines.length, 0, { hint: "Chains that match every domain" }),
    { title: "Along the chain", class: "along", value: ({ domains }) => phrases(...domains.map(({ code }) => code)),
      cell: (chain) => bar(chain.length, chain.domains, boxOf) },
  ].filter(Boolean);
  return [sortableTable(columns, chains, { pageSize: 25, label: "Chains" }),
          isSearched && legend([...CATH_CLASSES.values(), OTHER_HIT, NO_HIT])];
}

// `list` shows some chains under a title.
function summaryCards(report, proteins, list) {
  const domains = proteins.flatMap((protein) => protein.domains), orphans = domains.filter(isConfidentOrphan);
  return [
    coverageCard(report, proteins, domains),
    domains.some(({ code }) => code) && html("div", { class: "pair" }, familiesCard(report, domains, list),
      report.command !== "search" && architecturesCard(report, proteins, list)),
    orphans.length > 0 && orphansCard(orphans),
  ];
}
