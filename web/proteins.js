
// web/proteins.js - counts over a whole run. The overlapping fragments of a giant protein count as that one protein.

const firstNumber = (chain) => chain.numbering[0]?.[1] ?? 1;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== "" && !groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function joinFragments(chains) {
  chains.sort((a, b) => firstNumber(a) - firstNumber(b));
  let length = 0, end = -Infinity;
  for (const chain of chains) {
    const start = Math.max(end, firstNumber(chain));
    end = Math.max(end, firstNumber(chain) + chain.length);
    length += end - start;
    chain.isFragment = chains.length > 1;
  }
  const startOf = (domain) => firstNumber(domain.chain) + domain.ranges[0][0];
  return { chains, length, domains: chains.flatMap(({ domains }) => domains).sort((a, b) => startOf(a) - startOf(b)) };
}

// Each has its `chains`, its `length`, and its `domains` in order. Only annotate settles what fragments share.
function proteinsOf(report) {
  const keyOf = (chain) =>
    report.command === "annotate" && chain.fragment ? chain.name.replace(/-F\d+/, "") : chain.index;
  return Array.from(groupBy(report.chains.filter(({ isJoined }) => !isJoined), keyOf).values(), joinFragments);
}

// Pairs of a key and its items, those with most first.
const commonest = (items, keyOf) => [...groupBy(items, keyOf)].sort((a, b) => b[1].length - a[1].length);

// The labels along a protein with several domains, as JSON; "" unless all of them have one.
const architectureOf = ({ domains }) =>
  domains.length > 1 && domains.every(({ code }) => code) ? JSON.stringify(domains.map(({ code }) => code)) : "";

// Pairs of a label and how many times it comes in a row.
function runsOf(codes) {
  const runs = [];
  for (const code of codes)
    if (runs.at(-1)?.[0] === code) runs.at(-1)[1]++;
    else runs.push([code, 1]);
  return runs;
}

// Whether a chain has every word somewhere in its names, labels or statuses. A CATH code finds that node and those
// below it, and so 2.60.40.1 does not find 2.60.40.10.
function chainFilter(report, query) {
  const textOf = (chain) => (chain.text ??= [
    chain.name, chain.accession, chain.gene,
    chain.domains.length ? "" : "no domain",
    ...chain.domains.flatMap(({ code, target, status }) => [code, nameOf(report, code), target, status]),
  ].join("\n").toLowerCase());
  const tests = Array.from(query.toLowerCase().matchAll(/"([^"]+)"|\S+/g), ([whole, word = whole]) =>
    isCath(word) && word.includes(".")
      ? (chain) => chain.name.includes(word) || chain.domains.some(({ code }) => `${code}.`.startsWith(`${word}.`))
      : (chain) => textOf(chain).includes(word));
  return (chain) => tests.every((test) => test(chain));
}
