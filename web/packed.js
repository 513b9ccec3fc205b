
// web/packed.js - reads what host/report/packed.c writes, and has the same constants.

const DIGITS = " !#$%'()*+,-./0123456789:;=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}~";
const TYPES = "XACDEFGHIKLMNPQRSTVWY";
const SPACING = 0.45;
const BASE = DIGITS.length, MIDDLE_WORD = Math.floor(BASE ** 3 / 2), LONGEST_RUN = Math.floor(BASE / 3);
const LEVELS = 16, LEVEL_WIDTH = 5;
const REACH = 9, LEAST_SQUARE = 53, MOST_SQUARE = 93, JUMP = 0;
const QUERY_ALONE = 1, TARGET_ALONE = 2;

const STEPS = [null];
for (let x = -REACH; x <= REACH; x++)
  for (let y = -REACH; y <= REACH; y++)
    for (let z = -REACH; z <= REACH; z++) {
      const square = x * x + y * y + z * z;
      if (square >= LEAST_SQUARE && square <= MOST_SQUARE) STEPS.push([x, y, z]);
    }

function packedReader(text) {
  let at = 0;
  const digit = () => DIGITS.indexOf(text[at++]);
  const word = () => (digit() * BASE + digit()) * BASE + digit();
  const vector = () => [word() - MIDDLE_WORD, word() - MIDDLE_WORD, word() - MIDDLE_WORD];
  return { digit, word, vector, hasMore: () => at < text.length };
}

// Each residue's letter, place and pLDDT. That is the middle of its level.
function unpackResidues(text) {
  const residues = [];
  let place = [0, 0, 0];
  for (const reader = packedReader(text); reader.hasMore(); ) {
    const word = reader.word(), rest = Math.floor(word / LEVELS), step = Math.floor(rest / TYPES.length);
    place = step === JUMP ? reader.vector() : plus(place, STEPS[step]);
    const plddt = 100 - LEVEL_WIDTH * (LEVELS - (word % LEVELS) - 0.5);
    residues.push({ letter: TYPES[rest % TYPES.length], place: times(place, SPACING), plddt });
  }
  return residues;
}

// `columns` has the index of a residue of each, or -1 for a gap. `ontoQuery` moves a place of the target.
function unpackAlignment(text, queryLength, targetLength) {
  const reader = packedReader(text);
  const x = unit(reader.vector()), y = unit(reader.vector()), back = transposed([x, y, cross(x, y)]);
  const shift = times(reader.vector(), SPACING);
  const columns = [];
  let q = 0, t = 0;
  const addRun = (kind, length) => {
    for (let i = 0; i < length; i++) columns.push([kind === TARGET_ALONE ? -1 : q++, kind === QUERY_ALONE ? -1 : t++]);
  };
  while (reader.hasMore()) {
    const digit = reader.digit();
    addRun(Math.floor(digit / LONGEST_RUN), (digit % LONGEST_RUN) + 1);
  }
  addRun(QUERY_ALONE, queryLength - q);
  addRun(TARGET_ALONE, targetLength - t);
  return { columns, ontoQuery: (place) => turned(back, minus(place, shift)) };
}
