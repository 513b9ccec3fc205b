"""The report in headless Chromium shows what the tables and the inputs say, and can be used."""

import json
import os
import unittest
from collections import Counter
from pathlib import Path

import numpy as np

from browser import CHROMIUM, Browser
from proteomes import wait_for
from structures import atom, example_trace, pdb, read_table, sequence, walk, write
from support import class_scratch, main, meros, skip

NAMES = ["<script>alert(1)<_script>", 'say "hi", a;b & c &amp; \\', "-n #1 100%", "=1+1 modèle's 蛋白 (v2)", "<!-- 🧬"]
FAMILY_NAME = "</p><img src=x onerror=alert(1)> & Co"
# The parts that chains are made of: a label, and examples for the database and for the queries.
PARTS = {
    "c": ("1.10.760.10", "cytochromes/d1cih__", "cytochromes/d2pcbb_", slice(None)),
    "r": ("3.40.50.720", "ldh/1a5z_A", "ldh/1b8p_A", slice(0, 140)),
    "t": ("2.40.10.10", None, "trypsins/1A0J_A", slice(0, 110)),
}
QUERIES = {"both": "cr", "turned": "rc", "again": "cr", "new": "t", "lone": "r", **dict.fromkeys(NAMES, "c")}
PICTURE = "document.querySelector('canvas').toDataURL()"


def write_chains(folder, chains, column):
    """Returns each chain's trace, and writes the table of its parts."""
    traces, cuts = {}, []
    for name, kinds in chains.items():
        parts = [example_trace(PARTS[kind][column])[PARTS[kind][3]] for kind in kinds]
        parts = [part - part.mean(axis=0) + (45 * n, 0, 0) for n, part in enumerate(parts)]
        ends = np.cumsum([0, *map(len, parts)])
        cuts.append(f"{name}\t{','.join(f'{a + 1}-{b}' for a, b in zip(ends, ends[1:], strict=False))}\n")
        traces[name] = np.concatenate(parts).round(3)
        write(f"{folder}/{name}.pdb", pdb(traces[name]))
    write(f"{folder}.tsv", "".join(cuts))
    return traces


def tm_score(query, target, length):
    scale = 1.24 * (length - 15) ** (1 / 3) - 1.8
    return (1 / (1 + ((query - target) ** 2).sum(axis=1) / scale**2)).sum() / length


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        class_scratch(cls, enter=True)
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        targets = {"known": "rc", NAMES[0]: "c"}
        write_chains("targets", targets, 1)
        labels = (f"{n}_merizo_0{i + 1}\t{PARTS[k][0]}\n" for n in targets for i, k in enumerate(targets[n]))
        write("labels.tsv", "".join(labels))
        write("names.tsv", f"1.10.760.10\t{FAMILY_NAME}\n3.40.50\tRossmann fold\n")
        tables = ("--choppings", "targets.tsv", "--labels", "labels.tsv", "--cath-names", "names.tsv")
        meros("createdb", *tables, "targets", "d<b>")
        cls.traces = write_chains("queries", QUERIES, 2)
        meros("annotate", "--report", "--choppings", "queries.tsv", "queries", "d<b>", "a&b %41")
        cls.rows = read_table("a&b %41_domains.tsv")
        cls.order = sorted(QUERIES, key=lambda name: f"{name}.pdb".encode())

    def open(self, prefix="a&b %41", chain=None):
        self.address = Path(f"{prefix}.html").resolve().as_uri()
        self.browser.open(self.address + (f"#chain={self.order.index(chain) + 1}" if chain else ""))
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        self.assertEqual(self.browser.requests, [self.address])

    def read_back(self, prefix, expression):
        """Of the `report` that the page's own functions read from a file."""
        lines = Path(f"{prefix}.html").read_text().split("hidden>\n<p>")[-1].replace("<p>", "")
        return self.browser.evaluate(f"{{ const report = readReport([{json.dumps(lines)}]); {expression} }}")

    def facts(self, card):
        return dict(zip(self.browser.texts(f"{card} dt"), self.browser.texts(f"{card} dd"), strict=True))

    def hits(self):
        titles, cells = (self.browser.texts(f"[aria-label=Hits] {tag}") for tag in ("th", "td"))
        return [dict(zip(titles, cells[at:], strict=False)) for at in range(0, len(cells), len(titles))]

    def listed(self):
        return self.browser.texts(".chains td:first-child")

    def test_overview(self):
        browser = self.open()
        found = [row for row in self.rows if row["target"]]
        self.assertEqual(len(found), len(self.rows) - 1)
        residues = sum(int(row["q_len"]) for row in found) / sum(map(len, self.traces.values()))
        self.assertEqual(browser.texts(".figures b"), ["10", "13", "92%", f"{residues:.0%}", "90%"])
        codes = Counter(row["cath"] for row in found if row["cath"].count(".") == 3).most_common()
        ranked = (browser.texts(f".pair .card:first-child .ranking {part}") for part in ("b", ".number"))
        self.assertEqual([(code, int(size)) for code, size in zip(*ranked, strict=True)], codes)
        self.assertEqual(browser.texts("[aria-label^=Confident] td:first-child"), ["new"])

        browser.click(".pair .card:last-child .ranking button")
        self.assertEqual(self.listed(), ["again", "both"])
        browser.click(".chains header button")
        self.assertEqual(self.listed(), self.order)
        for query, chains in (
            ("ROSSMANN t", ["again", "both", "lone", "turned"]),
            ("3.4", []),
            ('"no match"', ["new"]),
        ):
            browser.evaluate("document.querySelector('input').select()")
            browser.write(query)
            self.assertEqual(self.listed(), chains)

    def test_names_stay_text(self):
        browser = self.open()
        self.assertEqual(self.listed(), self.order)
        self.assertEqual(browser.texts(".top a"), ["a&b %41"])
        self.assertIn("against d<b>", browser.texts(".top .note")[0])
        self.open(chain=NAMES[0])
        self.assertEqual(browser.texts("h1"), NAMES[:1])
        self.assertEqual({hit["Name"] for hit in self.hits()}, {FAMILY_NAME})
        self.assertIn(f"{NAMES[0]}_merizo_01", [hit["Target"] for hit in self.hits()])
        self.assertEqual(browser.evaluate("[document.scripts.length, document.images.length]"), [1, 0])

    def test_the_policy_lets_nothing_else_run(self):
        write("changed.html", Path("a&b %41.html").read_text() + "<script>window.ran = true</script>\n")
        browser = self.open("changed")
        self.assertIsNone(browser.evaluate("window.ran"))
        self.assertEqual(browser.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')"), "refused")
        self.assertIn("Content Security Policy", str(browser.complaints))
        browser.complaints.clear()

    def test_domains_and_hits_are_those_of_the_table(self):
        browser = self.open(chain="turned")
        for number, row in enumerate((row for row in self.rows if row["chain"] == "turned"), 1):
            browser.click(f".track .box:nth-child({number})")
            facts, hit = self.facts(".summary"), next(h for h in self.hits() if h["Target"] == row["target"])
            self.assertEqual(facts["Residues"], row["chopping"].replace("-", "–"))
            self.assertEqual((browser.texts(".badge"), browser.texts(".call b")), ([row["status"]], [row["cath"]]))
            self.assertAlmostEqual(float(facts["Label confidence"]), float(row["confidence"]), delta=0.006)
            for title, column, delta in (
                ("TM query", "q_tm", 6e-4),
                ("TM target", "t_tm", 6e-4),
                ("RMSD", "rmsd", 0.011),
            ):
                self.assertAlmostEqual(float(hit[title]), float(row[column]), delta=delta)
            self.assertEqual(hit["Aligned"], f"{round(float(row['t_cov']) * int(row['t_len']))}/{row['t_len']}")
            self.assertAlmostEqual(int(hit["Identity"][:-1]), 100 * float(row["seq_id"]), delta=0.51)
            first, last = map(int, row["chopping"].split("-"))
            self.assertEqual("".join(browser.texts(".query")).replace("-", ""), sequence(last)[first - 1 :])

    def test_the_superposition_has_its_tm_score(self):
        self.open()
        places, pairs, moved = self.read_back(
            "a&b %41",
            """const chain = report.chains.find(({name}) => name === "lone"), residues = residuesOf(chain);
               const [hit] = hitsOf(report, chain.domains[0], residues);
               [residues.map(({place}) => place), hit.columns.filter(([q, t]) => q >= 0 && t >= 0),
                hit.target.residues.map(({place}) => hit.ontoQuery(place))]""",
        )
        trace, (query, target) = self.traces["lone"], np.transpose(pairs)
        self.assertLessEqual(np.abs(places - trace).max(), 0.2251)
        expected = next(float(row["q_tm"]) for row in self.rows if row["chain"] == "lone")
        self.assertAlmostEqual(tm_score(trace[query], np.array(moved)[target], len(trace)), expected, delta=0.01)

    def test_keyboard(self):
        browser = self.open()
        browser.press("Tab")
        browser.press("Tab")
        browser.write("merizo 1.10.760 蛋白")
        for key in ["Tab"] * 6 + ["Enter"]:  # past "Show all" and four headers
            browser.press(key)
        self.assertEqual(browser.texts("h1"), [NAMES[3]])
        ranked = self.hits()
        browser.evaluate("document.querySelector('[aria-label=Hits] th button').focus()")
        browser.press("Enter")
        browser.press("Enter")
        self.assertEqual(self.hits(), ranked[::-1])
        browser.evaluate("document.querySelector('[aria-label=Hits] td button').focus()")
        browser.press("Enter")
        self.assertIn(f"Alignment with {ranked[-1]['Target']}", browser.texts("h2"))
        browser.evaluate("history.back(); new Promise((done) => addEventListener('hashchange', done))")
        self.assertEqual((browser.texts("h1"), self.listed()), ([], [NAMES[3]]))

    def test_the_picture_turns_and_zooms(self):
        browser = self.open(chain="lone")
        rest = "new Promise((done) => setTimeout(done, REST)).then(() => new Promise(requestAnimationFrame))"
        picture = lambda: browser.evaluate(f"{rest}.then(() => {PICTURE})")  # noqa: E731

        def touch(*fingers):
            x, y = browser.centre("canvas")
            for kind, at in (("touchStart", 0), ("touchMove", 1)):
                points = [{"x": x + finger[at], "y": y, "id": n} for n, finger in enumerate(fingers)]
                browser.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)
            browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
            browser.settle()

        first = picture()
        for move in (lambda: browser.click("canvas", drag=(40, 10)), lambda: browser.press("ArrowUp"),
                     lambda: touch((0, 50)), lambda: touch((-20, -60), (20, 60))):  # fmt: skip
            before = picture()
            move()
            self.assertNotEqual(picture(), before)
        browser.click("[title='Reset the view']")
        self.assertEqual(picture(), first)

        browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=os.getcwd())
        browser.click("[title='Save as a picture']")
        saved = Path("lone_merizo_01 with known_merizo_01.png")
        wait_for(saved.exists, "the picture")
        self.assertEqual(saved.read_bytes()[1:4], b"PNG")

    def test_near_things_hide_far_ones(self):
        """A red rod lies along x in front of a blue one along y, and more of it is right of the middle."""
        pixels = self.open().evaluate(
            """{ const rod = (colour, place) => [-1, 0, 1, 2].map((i) => ({colour, place: place(3.8 * i)}));
                 const cartoon = cartoonOf([rod("#ff0000", (x) => [x, 0, 3]), rod("#0000ff", (y) => [0, y, -3])]);
                 const view = {rotation: [[1, 0, 0], [0, 1, 0], [0, 0, 1]], centre: [0, 0, 0], shift: [0, 0],
                               scale: 10, radius: 10, background: [0, 0, 0]};
                 Array.from(drawCartoon(cartoon, view, 160, 160).data); }"""
        )
        image = np.reshape(pixels, (160, 160, 4))
        self.assertEqual([image[y, x, :3].argmax() for x, y in ((80, 80), (140, 80), (80, 20))], [0, 0, 2])
        self.assertGreater(image[80, 80, 0], 200)  # the lit side
        self.assertEqual([image[80, 20, 3], image[140, 80, 3]], [0, 0])

    def test_phone_in_the_dark(self):
        browser = self.browser
        self.addCleanup(browser.resize, 1280, 900)
        self.addCleanup(browser.prefer, "light")
        browser.resize(360, 740, is_phone=True)
        browser.prefer("dark")
        for chain in (None, "both"):
            self.open(chain=chain)
            self.assertEqual(browser.evaluate("[innerWidth, document.documentElement.scrollWidth]"), [360, 360])
            self.assertEqual(browser.complaints, [])
        self.assertEqual(browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(17, 21, 27)")
        self.assertGreater(len(browser.evaluate(PICTURE)), 20_000)

    def test_multi_domain_matches(self):
        inputs = ("queries/-n #1 100%.pdb", "queries/lone.pdb")
        meros("search", "--report", "--multi_domain_search", "--output_headers", *inputs, "d<b>", "joined", "tmp")
        (match,) = read_table("joined_search_multi_dom.tsv")
        browser = self.open("joined")
        browser.click(".chains tr:last-child a")
        self.assertEqual(
            browser.texts("[aria-label='Matching chains'] td")[:2], ["known", "0: domains in another order"]
        )
        scores = [f"TM {float(pair.split(':')[-1]):.2f}" for pair in match["match_info"].split(",")]
        lower = ["3.40.50.720", scores[1], "1.10.760.10", scores[0]]
        self.assertEqual(browser.texts(".linked[aria-label=known] .box span"), lower)
        colours = browser.evaluate("[...document.querySelectorAll('.linked .box')].map((box) => box.style.background)")
        self.assertEqual(colours, colours[::-1])
        self.assertEqual(len(browser.texts(".links path")), 2)

    def test_plddt_and_odd_numbers(self):
        ids = [(-2, " "), (-1, " "), (5, " "), (5, "A"), *((n, " ") for n in range(6, 62))]
        plddt, trace = np.linspace(12, 100, len(ids)).round(2), example_trace("ldh/1a5z_A")[: len(ids)] + 9000
        residues = zip(ids, trace, plddt, strict=True)
        write("odd.pdb", "".join(atom("CA", "UNK", n, xyz, code=code, b=b) for (n, code), xyz, b in residues))
        meros("segment", "--report", "--plddt", "yes", "odd.pdb", "odd")
        browser = self.open("odd")
        self.assertEqual(self.facts(".track")["pLDDT"], f"{plddt.mean():.1f}")
        shown = self.read_back("odd", "residuesOf(report.chains[0])")
        self.assertEqual([(r["id"], r["letter"]) for r in shown], [(f"{n}{code}".strip(), "X") for n, code in ids])
        self.assertLessEqual(np.abs([r["plddt"] for r in shown] - plddt.clip(20)).max(), 2.5)
        self.assertLessEqual(np.abs([r["place"] for r in shown] - trace).max(), 0.227)
        self.assertRegex(browser.texts(".sequence")[0], "^X+$")
        browser.click(".switcher button:last-child")
        self.assertIn("under 50", browser.texts(".viewer li"))

    def test_fragments_count_as_one_protein(self):
        """Both claim 801-810, and the second fragment has its domain nearer its middle."""
        for number, start in ((1, 1), (2, 201)):
            reference = f"DBREF  XXXX A    1  1400  UNP    Q8WZ42   TITIN_HUMAN  {start:5}  {start + 1399:5}\n"
            write(f"giant/AF-Q8WZ42-F{number}.pdb", reference + pdb(walk(1600)[start - 1 : start + 1399]))
        write("giant.tsv", "AF-Q8WZ42-F1\t761-810\nAF-Q8WZ42-F2\t11-50,601-660\n")
        meros("annotate", "--report", "--choppings", "giant.tsv", "giant", "d<b>", "giant")
        self.assertEqual([row["chopping"] for row in read_table("giant_domains.tsv")], ["761-800", "801-860"])
        self.open("giant")
        shown = "proteinsOf(report).map(({length, domains}) => [length, ...domains.map((d) => [d.chopping, d.ranges])])"
        expected = [[1600, ["761-800", [[760, 800]]], ["801-860", [[600, 660]]]]]
        self.assertEqual(self.read_back("giant", shown), expected)

    def test_a_file_that_is_cut_short_says_so(self):
        write("short.html", Path("a&b %41.html").read_bytes()[:-500].rstrip())
        self.assertIn("cut short", self.open("short").texts("#report")[0])


if not CHROMIUM:
    skip("chromium is not installed")
main()
