"""`meros download`, always from a mirror on loopback."""

import gzip
import json
import os
import random
import resource
import shutil
import ssl
import subprocess
import time
from pathlib import Path
from unittest import mock

import structures
import support
from download_server import Server

ECOLI = "UP000000625_83333_ECOLI_v6.tar"
CONTENT, CHANGED = (random.Random(seed).randbytes(300_000) for seed in (1, 2))
TED = ["50814849", "50813532", "50817567", "50813403", "50813850", "50813406", "51596447", "51596228", "50813226"]
MERIZO = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "meros/weights"
BAD_RANGES = ("*/300000", "0-0/*", "0-9/300000", "0-0/" + "9" * 30)
GONE = {"status": 403}


class Download(structures.InFolder):
    def setUp(self):
        super().setUp()
        self.folder = Path.cwd()
        unproxied = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.enterContext(mock.patch.dict(os.environ, unproxied, clear=True, XDG_DATA_HOME=str(self.folder / "data")))
        self.server = self.enterContext(Server())
        self.server.files[ECOLI] = CONTENT
        self.out = self.folder / "out"

    def download(self, *operands, status=0, mirror=None):
        operands = operands or ("ecoli", self.out)
        return support.meros("download", "--mirror", mirror or self.server.url, *operands, status=status).stderr

    def command(self):
        return [support.MEROS, "download", "--mirror", self.server.url, "ecoli", self.out]

    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if path.is_file())

    def check(self, starts, content=CONTENT):
        self.assertEqual(self.out.read_bytes(), content)
        self.assertEqual(self.server.starts(), starts)
        self.assertEqual(self.files(), ["out"])

    def fetch_a_part(self):
        self.server.faults = [{"cut": 1000}, GONE]
        self.assertIn("status 403; the same command goes on", self.download(status=1))
        self.assertFalse(self.out.exists())
        self.server.requests.clear()

    def test_names(self):
        listed = support.meros("download", "--mirror", self.server.url).stdout
        self.assertRegex(listed, r"(?s)\ncath .*CC BY 4.0.*\nmerizo .*GPL-3.*\nted .*\nhuman ")
        for name in ("unknown", "UP000000625_83333_ECOLI/../x"):
            self.assertIn("lists the names", self.download(name, status=2))
        self.assertIn("http", self.download(mirror=f"file://{self.folder}", status=2))
        for name in ("ecoli", "UP000000625_83333_ECOLI", ECOLI):
            self.assertIn("licence: CC BY 4.0", self.download(name, f"{self.folder}/new/folder/"))
        self.assertEqual(self.files(), [f"new/folder/{ECOLI}"])
        self.assertEqual({r.path for r in self.server.requests}, {f"/ftp.ebi.ac.uk/pub/databases/alphafold/v6/{ECOLI}"})
        self.assertEqual(self.server.starts(), [0])

    def test_resumes_through_redirects_errors_and_cuts(self):
        self.server.always = {"redirect": "/moved"}
        self.server.faults = [{}, {"cut": 1000}, {}, {"status": 503}, {}, {"largest_part": 500}]
        self.download()
        self.check([0, 0, 1000, 1000, 1000, 1000, 1500, 1500])

    def test_stall(self):
        self.server.faults = [{"cut": 1000, "stalls": True}]
        self.assertIn("nothing came for", self.download())
        self.check([0, 1000])

    def test_ignored_range(self):
        self.server.always, self.server.faults = {"ignores_ranges": True}, [{"cut": 1000}]
        self.download()
        self.check([0, 1000])

    def test_gives_up(self):
        self.server.always = {"ignores_ranges": True, "cut": 1000}
        self.download(status=1)
        self.assertFalse(self.out.exists())

    def test_resumes_after_a_kill_and_keeps_others_out(self):
        self.server.faults = [{"cut": 1000, "stalls": True}]
        partial = self.folder / "out.partial"
        with subprocess.Popen(self.command(), stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and not (partial.exists() and partial.stat().st_size == 1000):
                time.sleep(0.01)
            self.assertIn("another run is writing it", self.download(status=1))
            run.kill()
        self.assertFalse(self.out.exists())
        self.download()
        self.check([0, 1000])

    def test_resumes_after_a_full_disk(self):
        with subprocess.Popen(self.command(), stderr=subprocess.PIPE, text=True, preexec_fn=limit_files) as run:
            self.assertIn(f"{self.out}: cannot write", run.communicate()[1])
        self.download()
        self.check([0, 5000])

    def test_file_changes_between_runs(self):
        self.fetch_a_part()
        self.server.files[ECOLI] = CHANGED
        self.download()
        self.check([0], CHANGED)

    def test_file_changes_between_connections(self):
        for changed in (CHANGED, CHANGED[:500]):
            self.server.files[ECOLI], self.server.requests = CONTENT, []
            self.server.faults = [{"cut": 1000}, {"then": lambda new=changed: self.server.files.update({ECOLI: new})}]
            self.download()
            self.check([0, 1000, 0], changed)
            self.out.unlink()

    def test_resumes_only_where_a_change_would_show(self):
        for date, starts in (("Mon, 01 Jan 2024 00:00:00 GMT", [1000]), (None, [0])):
            self.server.always = {"headers": {"ETag": None, "Last-Modified": date}}
            self.fetch_a_part()
            self.download()
            self.check(starts)
            self.out.unlink()

    def test_what_is_not_the_file(self):
        for fault, cause in (
            ({"status": 404}, "status 404"),
            ({"status": 202}, "status 202"),
            ({"headers": {"Content-Type": "text/html"}}, "a web page"),
            ({"ignores_ranges": True, "cut": 1000, "headers": {"Content-Length": None}}, "where the file ends"),
            *(({"headers": {"Content-Range": f"bytes {part}"}}, "did not say which") for part in BAD_RANGES),
            ({"claimed_size": 10**17}, "of free space"),
            ({"redirect": f"file://{self.folder}"}, "other than http or https"),
            ({"redirect": self.server.url.replace("http", "ftp")}, "other than http or https"),
            ({"redirect": ""}, "too often"),
        ):
            self.server.always = fault
            said = self.download(mirror=self.server.url.replace("//", "//me:secret@"), status=1)
            self.assertIn(cause, said)
            self.assertNotIn("secret", said)
            self.assertEqual(self.files(), [])

    def test_a_password_that_spoils_the_address_is_not_shown(self):
        spoiled = self.server.url.replace("//", "//127.0.0.1:se/cret@")
        self.assertNotIn("cret", self.download(mirror=spoiled, status=1))

    def test_another_file_is_not_replaced(self):
        self.out.write_text("mine")
        self.assertIn(f"{self.out}: exists", self.download(status=1))
        self.assertEqual(self.out.read_text(), "mine")

    def test_proxy(self):
        proxy = self.enterContext(Server())
        proxy.files[ECOLI] = CHANGED
        os.environ["http_proxy"] = proxy.url
        self.download()
        self.check([], CHANGED)

    def test_https(self):
        if not shutil.which("openssl"):
            self.skipTest("no openssl, to make a certificate with")
        pem = support.scratch(self) / "own.pem"
        request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", pem, "-out", pem], capture_output=True, check=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pem)
        secure = self.enterContext(Server(tls))
        secure.files[ECOLI] = CONTENT
        self.assertIn("certificate", self.download(mirror=secure.url, status=1))
        os.environ["CURL_CA_BUNDLE"] = str(pem)
        secure.always = {"redirect": self.server.url}
        self.assertIn("from https to http", self.download(mirror=secure.url, status=1))
        self.assertEqual(self.server.requests, [])
        secure.always, self.server.always = {}, {"redirect": secure.url}
        self.download()
        self.check([0])

    def test_a_database_appears_whole(self):
        self.server.files = {number: number.encode() * 200 for number in TED}
        self.server.faults = [{}] * 7 + [{"cut": 100}, GONE]
        self.download("ted", self.out, status=1)
        self.assertEqual([name for name in self.files() if ".partial" not in name], [])
        self.server.requests.clear()
        self.download("ted", self.out)
        self.assertEqual(self.server.starts(), [100, 0])
        self.assertEqual(len(self.files()), len(TED))
        self.assertEqual((self.folder / "out.json").read_bytes(), self.server.files["50813226"])
        self.assertEqual((self.folder / "ted_365M_ca.db").read_bytes(), self.server.files["50817567"])

    def test_a_wrong_hash(self):
        self.server.files["FINAL_foldclass_model.pt"] = CONTENT
        self.assertRegex(self.download("foldclass", status=1), "(?s)licence: MIT.*its hash is not")
        self.assertEqual(self.files(), [])

    def test_the_right_hash(self):
        self.server.files = {part.name: part.read_bytes() for part in MERIZO.glob("weights_part_?.pt")}
        if not self.server.files:
            self.skipTest(f"Merizo's weights are not in {MERIZO}")
        damaged = structures.write(self.folder / "data/meros/weights/weights_part_1.pt", "damaged")
        self.assertIn("licence: GPL-3", self.download("merizo"))
        self.assertEqual(damaged.read_bytes(), self.server.files[damaged.name])
        self.server.requests.clear()
        self.download("merizo")
        self.assertEqual(self.server.requests, [])

    def test_cath_becomes_a_database_with_codes_and_names(self):
        domains = {"dompdb/1cihA00": "cytochromes/d1cih__.pdb.gz", "dompdb/1ldnA01": "ldh/1ldn_A.pdb.gz"}
        members = {name: gzip.decompress((support.EXAMPLES / file).read_bytes()) for name, file in domains.items()}
        rest = "     1     1     1     1     1   108 1.800\n"
        self.server.files = {
            "cath-dataset-nonredundant-S40-v4_3_0.pdb.tgz": gzip.compress(structures.tar(members), 1),
            "cath-domain-list-v4_3_0.txt": f"#---\n# FILE FORMAT: CLF 2.0\n1cihA00     1    10   760    10{rest}"
            f"1ldnA01     3    40    50   720{rest}".encode(),
            "cath-names-v4_3_0.txt": b"#---\n1    1oaiA00    :Mainly Alpha\n1.10.760.10    1cihA00    :Cytochrome c\n",
        }
        self.download("cath", self.out)
        shutil.rmtree(f"{self.out}_sources")
        for out in (self.out, f"{self.out}.json"):
            self.assertIn(f"{self.out}.json: exists", self.download("cath", out, status=1))
        support.meros("search", "--output_headers", support.EXAMPLES / domains["dompdb/1cihA00"], "out", "hit", "tmp")
        (hit,) = support.table(Path("hit_search.tsv").read_text())
        self.assertEqual((hit["target"], json.loads(hit["metadata"])["cath"]), ("1cihA00", "1.10.760.10"))
        names = Path(json.loads(Path("out.json").read_text())["cath_names"])
        self.assertIn("1.10.760.10\tCytochrome c\n", names.read_text())


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


if __name__ == "__main__":
    support.main()
