
// web/lines.js - reads what host/report/lines.c writes. Only what the overview and the search box need is parsed at
// once; residues, hits and matches stay text until their chain is shown.

const thousandths = (value) => (value === null ? null : value / 1000);
const plddtOf = (value) => (value === null ? null : value / 10);

// Pairs of the first number of each piece and its last.
const piecesOf = (chopping) =>
  Array.from(chopping.matchAll(/(-?\d+)[A-Za-z]?-(-?\d+)/g), (piece) => [Number(piece[1]), Number(piece[2])]);

// The same for positions along a chain, but from 0, and with the one after the last.
const rangesOf = (positions) => piecesOf(positions).map(([first, last]) => [first - 1, last]);
const lengthOf = (ranges) => sum(ranges, ([first, end]) => end - first);
const within = (ranges, items) => ranges.flatMap(([first, end]) => items.slice(first, end));

function newChain(report, fields) {
  const chain = { index: report.chains.length, domains: [], matchLines: [], hasMore: false, packed: [], ...fields };
  report.chains.push(chain);
  return chain;
}

function addDomain(chain, [number, plddt, cutConfidence, chopping, positions = chopping]) {
  const ranges = rangesOf(positions);
  chain.domains.push({
    chain, number, chopping, ranges,
    index: chain.domains.length,
    name: number ? `${chain.name}_merizo_${String(number).padStart(2, "0")}` : chain.name,
    searched: ranges, // the residues that its hits align
    length: lengthOf(ranges),
    plddt: plddtOf(plddt),
    cutConfidence: thousandths(cutConfidence),
    status: "", target: "", code: "", confidence: null, hitLines: [], hasMore: false,
  });
}

// A fragment's numbers have no gaps.
function trimDomain(domain, chopping) {
  const start = firstNumber(domain.chain);
  domain.chopping = chopping;
  domain.ranges = piecesOf(chopping).map(([first, last]) => [first - start, last - start + 1]);
  domain.length = lengthOf(domain.ranges);
}

function joinChains(report) {
  const parts = [...report.chains];
  const chain = newChain(report, { name: "All inputs, as one chain", accession: "", gene: "", fragment: 0, length: 0,
                                   plddt: null, numbering: [], isJoined: true });
  for (const { packed, length, domains: [domain] } of parts) {
    const ranges = [[chain.length, (chain.length += length)]], index = chain.domains.length;
    chain.domains.push({ ...domain, chain, index, number: index + 1, ranges, searched: ranges,
                         chopping: `${ranges[0][0] + 1}-${chain.length}` });
    chain.packed.push(...packed);
  }
}

function readLine(report, line) {
  const chain = report.chains.at(-1), domain = chain?.domains.at(-1), rest = line.slice(1);
  switch (line[0]) {
    case "R":
      [report.version, report.command, report.database, ...report.colours] = JSON.parse(rest);
      break;
    case "C": {
      const [name, accession, gene, fragment, length, plddt, ...numbering] = JSON.parse(rest);
      newChain(report, { name, accession, gene, fragment, length, plddt: plddtOf(plddt), numbering });
      break;
    }
    case "S":
      chain.packed.push(rest);
      break;
    case "D":
      addDomain(chain, JSON.parse(rest));
      break;
    case "K":
      trimDomain(domain, JSON.parse(rest));
      break;
    case "A":
      [domain.status, domain.target, domain.code, domain.confidence] = JSON.parse(rest);
      domain.confidence = thousandths(domain.confidence);
      break;
    case "H":
      domain.hitLines.push(rest);
      break;
    case "M":
      chain.matchLines.push(rest);
      break;
    case "O":
      (JSON.parse(rest) === "hits" ? domain : chain).hasMore = true;
      break;
    case "J":
      joinChains(report);
      break;
    case "=":
      if (rest[0] === "T") report.targets.set(parseInt(rest.slice(2), 10), rest.slice(1));
      else report.names.set(...JSON.parse(rest.slice(1)));
  }
}

// Each text is whole lines.
function readReport(texts) {
  const report = { chains: [], targets: new Map(), names: new Map() };
  for (const text of texts) for (const line of text.split("\n")) readLine(report, line);
  return report;
}

// With each one's id in its file, and its index.
function residuesOf(chain) {
  const restarts = new Map(chain.numbering.map(([index, ...id]) => [index, id]));
  let number = 0, code;
  return chain.packed.flatMap((packed) => unpackResidues(JSON.parse(packed))).map((residue, index) => {
    [number, code] = restarts.get(index) ?? [number + 1, ""];
    return { ...residue, index, id: `${number}${code}` };
  });
}

function targetOf(report, row) {
  const [, name, chain, code, chopping, positions, chainLength, packed] = JSON.parse(report.targets.get(row));
  return { name, chain, code, chopping, positions, chainLength, residues: unpackResidues(packed) };
}

// `query` has the residues that were searched with.
function hitsOf(report, domain, query) {
  return domain.hitLines.map((line, rank) => {
    const [row, ...fields] = JSON.parse(line), target = targetOf(report, row);
    const [queryTm, targetTm, rmsd, cosine, superfamily, fold] = fields.slice(0, 6).map(thousandths);
    const { columns, ontoQuery } = unpackAlignment(fields[7], query.length, target.residues.length);
    const pairs = columns.filter(([q, t]) => q >= 0 && t >= 0);
    const identical = sum(pairs, ([q, t]) => query[q].letter === target.residues[t].letter);
    return { rank, target, queryTm, targetTm, rmsd, cosine, superfamily, fold, evalue: fields[6], columns, ontoQuery,
             aligned: pairs.length, identity: pairs.length && identical / pairs.length };
  });
}

// `partners` has, for each of the chain's domains, the index of one of `targets`, and their TM-score.
function matchesOf(report, chain) {
  return chain.matchLines.map((line) => {
    const [category, firstRow, rows, ...partners] = JSON.parse(line);
    return { category, targets: Array.from({ length: rows }, (_, i) => targetOf(report, firstRow + i)),
             partners: partners.map(([index, score]) => ({ index, score: thousandths(score) })) };
  });
}
