
// web/labels.js - what a domain's code and status mean, and the colours that stand for them and for pLDDT.

const CATH_CLASSES = new Map([
  ["1", ["#f0806a", "mainly α"]],
  ["2", ["#e3d257", "mainly β"]],
  ["3", ["#5b9fe3", "α and β"]],
]);
const OTHER_HIT = ["#a78fe8", "other hit"], NO_HIT = ["#c3c8cf", "no hit"];
const PLDDT_BANDS = [ // AlphaFold's own
  [90, "#0053d6", "90 or more"],
  [70, "#65cbf3", "70–90"],
  [50, "#ffdb13", "50–70"],
  [0, "#ff7d45", "under 50"],
];
const STATUS_MEANINGS = {
  hit: "This is the label of its best hit.",
  partial: "Its relative explains only part of it, or is much larger.",
  "no match": "It is compact and confidently modelled, but nothing in the database is sure to share its fold.",
  "not globular": "It is too loosely packed for its shape to tell one fold from another.",
  "low pLDDT": "The model is too uncertain here to be judged.",
  "no hit": "Nothing in the database passed the search's thresholds.",
};

const isCath = (code) => /^\d+(\.\d+){0,3}$/.test(code);
const hasHit = (domain) => domain.target !== "";
const isConfidentOrphan = (domain) =>
  domain.status === "no match" || (domain.status === "no hit" && (domain.plddt ?? 100) >= 70);

// The code down to a level from 1 to 4, or "" if it does not reach that. Any other label names a superfamily.
function codeAt(code, level) {
  if (!isCath(code)) return level === 4 ? code : "";
  const parts = code.split(".");
  return parts.length < level ? "" : parts.slice(0, level).join(".");
}

// Many superfamilies have no name, and then get that of the nearest level above.
function nameOf(report, code) {
  if (report.names.has(code) || !isCath(code)) return report.names.get(code) ?? "";
  const above = [3, 2, 1].map((level) => report.names.get(codeAt(code, level))).find(Boolean);
  return above ? `(${above})` : "";
}

// A bare "1" would be taken for a count.
const shownCode = (code) => (/^\d$/.test(code) ? `class ${code}` : code);
const classOf = (code) => (isCath(code) && CATH_CLASSES.get(code.split(".")[0])) || OTHER_HIT;
const classColour = (domain) => (hasHit(domain) ? classOf(domain.code) : NO_HIT)[0];
const domainColour = (report, domain) => report.colours[(Math.max(domain.number, 1) - 1) % report.colours.length];
const plddtColour = (plddt) => PLDDT_BANDS.find(([least]) => plddt >= least)[1];
const plddtLegend = () => PLDDT_BANDS.map(([, colour, band], i) => [colour, i ? band : `pLDDT ${band}`]);
const dashed = (chopping) => chopping.replace(/(\w)-/g, "$1–").replaceAll("_", ", ");
