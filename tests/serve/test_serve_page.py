"""The server's page in Chromium, as a user drives it."""

import json
from pathlib import Path

from served import CYTOCHROME, OTHER_CYTOCHROME, PROTEASE, ServerTest, make_database, two_domains

import support
from browser import CHROMIUM, Browser
from serve_client import LOOPBACK, until
from structures import example_trace, pdb, write
from support import meros

ODD = '=1+1 <img src=x onerror=alert(1)> "modèle\'s" & 蛋白 #1 100%'
ODD_DATABASE = "<b>a&b"


class Page(ServerTest):
    @classmethod
    def prepare(cls):
        make_database("cath")
        make_database(ODD_DATABASE)
        cls.double = write(f"{ODD}.pdb", pdb(two_domains(CYTOCHROME, OTHER_CYTOCHROME)))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        return "--max-upload", "1M", "cath", ODD_DATABASE

    def setUp(self):
        self.address = f"http://{LOOPBACK}:{self.server.port}/"
        self.browser.resize(1280, 900)
        self.browser.open(self.address)
        until(lambda: self.browser.texts("[name=database] option"), "the list of databases")

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        self.assertEqual([asked for asked in self.browser.requests if not asked.startswith(self.address)], [])

    def choose(self, path):
        field = self.browser.call("Runtime.evaluate", expression="document.querySelector('#structure')")["result"]
        self.browser.call("DOM.setFileInputFiles", objectId=field["objectId"], files=[str(path.absolute())])

    def drop(self, path):
        x, y = self.browser.centre(".welcome")
        data = {"items": [], "files": [str(path.absolute())], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.browser.call("Input.dispatchDragEvent", type=kind, x=x, y=y, data=data)
        self.browser.settle()

    def select(self, selector, value):
        self.browser.evaluate(
            f"""{{ const field = document.querySelector({json.dumps(selector)});
                   field.value = {json.dumps(value)};
                   field.dispatchEvent(new Event("change")); }}"""
        )

    def submit(self):
        self.browser.click("#submit")
        until(lambda: self.browser.evaluate("!document.querySelector('#submit').disabled"), "the answer")
        self.browser.settle()

    def is_shown(self, selector):
        return self.browser.evaluate(f"document.querySelector({json.dumps(selector)}).offsetHeight > 0")

    def test_a_dropped_file_gives_the_report_and_the_tables(self):
        self.drop(self.double)
        self.select("[name=database]", ODD_DATABASE)
        self.browser.click("[name=multi_domain_search]")
        self.submit()
        self.assertEqual(self.browser.texts("#report h1"), [ODD])
        self.assertIn(f"against {ODD_DATABASE}", self.browser.texts("#report .top")[0])
        self.assertIn("Cytochrome <i>c</i>", self.browser.texts("#report")[0])
        self.assertEqual(self.browser.texts("img"), [])
        self.assertTrue(self.is_shown("#report canvas"))
        shown = self.browser.texts("#report > .stack")

        options = ("-t", 1, "-k", 10, "--multi_domain_search", "--output_headers", "--report")
        meros("easy-search", *options, self.double, ODD_DATABASE, "out", "tmp")
        saved = Path("saved").absolute()
        self.browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(saved))
        for file, wanted in (("search.tsv", "out_search.tsv"), ("report.html", "out.html")):
            self.browser.click(f"#files [title='{file}']")
            until(lambda file=file: any(saved.glob(f"*_{file}")), "the download")
            self.assertEqual(next(saved.glob(f"*_{file}")).read_bytes(), Path(wanted).read_bytes())

        self.tearDown()
        self.address = Path("out.html").absolute().as_uri()
        self.browser.open(self.address)
        self.assertEqual(self.browser.texts("#report > .stack"), shown)

    def test_every_task_on_a_phone(self):
        self.browser.resize(360, 740, is_phone=True)
        self.choose(self.double)
        for command, tables in (("annotate", "GFF3"), ("search", "Hits"), ("segment", "Domains")):
            self.select("#command", command)
            self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
            self.submit()
            self.assertIn(tables, self.browser.texts("#files a"))
            self.assertIn(command, self.browser.texts("#report .top .note")[0])
            self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
            self.assertFalse(self.is_shown("form"))
            self.browser.click("#again")
        self.browser.click("#back")
        self.assertTrue(self.is_shown("#report"))

    def test_several_chains(self):
        self.choose(write("complex.pdb", pdb(example_trace(CYTOCHROME)) + pdb(example_trace(PROTEASE), chain="B")))
        self.submit()
        self.browser.click("#report .chains tbody tr:last-child a")
        self.assertEqual(self.browser.texts("#report h1"), ["complex_B"])
        self.browser.click("#again")
        self.submit()
        self.assertTrue(self.is_shown("#report .chains"))

    def test_refusals_are_shown(self):
        self.submit()
        self.assertEqual(self.browser.texts("#problem"), ["Choose a structure first."])
        self.choose(write("large.pdb", bytes(2 << 20)))
        self.submit()
        self.assertIn("limit of 1 MiB", self.browser.texts("#problem")[0])
        self.choose(write(f"bad/{ODD}.pdb", "<html>"))
        self.submit()
        self.assertTrue(self.browser.texts("#problem")[0].startswith(f"{ODD}.pdb: "))
        self.assertTrue(self.is_shown("#problem"))
        self.assertIn("422", self.browser.complaints.pop()["entry"]["text"])  # Chromium notes every such status


if not CHROMIUM:
    support.skip("no chromium")
support.main()
