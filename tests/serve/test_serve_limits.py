"""What the server refuses, and that no client can keep it from the others. Every client here talks to the test's own
server, on loopback, whatever its headers say."""

import bz2
import gzip
import lzma
import select
import signal
import socket
import string
import time
from pathlib import Path

from served import ServerTest, serve

import support
from serve_client import LOOPBACK, reply_on, until
from structures import pdb, walk, write
from support import meros

MIB = 1 << 20
SMALL = pdb(walk(30)).encode()


def chains(count, length):
    return "".join(pdb(walk(length, seed), chain=string.ascii_letters[seed]) for seed in range(count)).encode()


def start_long_request(server, count=30):
    """Some ten thousand alignments, which no test waits for."""
    before = sum(server.info()["requests"].values())
    connection = server.start("search", chains(count, 60), candidates=1000, mincov=0)
    until(lambda: sum(server.info()["requests"].values()) > before, "the request to be taken")
    return connection


def connect(server, text):
    client = socket.create_connection((LOOPBACK, server.port))
    client.sendall(text)
    return client


def head(length, more=""):
    return f"POST /api/v1/segment HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n".encode()


def has_news(client):
    return bool(select.select([client], [], [], 0)[0])


class Limits(ServerTest):
    @classmethod
    def prepare(cls):
        meros("createdb", "-t", 1, *(write(f"t{n}.pdb", chains(50, 30 + n)) for n in range(12)), "db")
        limits = ("--max-upload", "1M", "--max-queue", 2, "--max-residues", 2000, "--max-memory", "256M")
        return *limits, "--allowed-hosts", "meros.example, Lab.example", Path("db").absolute()

    def tearDown(self):
        until(lambda: self.server.info()["requests"]["held"] == 0, "the queue to empty")
        self.assertEqual(self.server.post("search", SMALL).status, 200)

    def test_hosts(self):
        for host in ("localhost:9999", "LOCALHOST", "127.0.0.1:1", "[::1]:8080", "meros.example", "lab.example:443"):
            self.assertEqual(self.server.get("/", {"Host": host}).status, 200, host)
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80", "xmeros.example"):
            self.assertRefused(self.server.get("/api/v1/info", {"Host": host}), 403, "bad_host", "--allowed-hosts")
            self.assertRefused(self.server.post("segment", SMALL, {"Host": host}), 403, "bad_host")
        for host in ("", "localhost:80@other.example", "[::1"):
            self.assertRefused(self.server.get("/", {"Host": host}), 400, "bad_host")

    def test_origins(self):
        def post(origin, host="localhost:9999"):
            return self.server.post("segment", SMALL, {"Host": host, "Origin": origin})

        self.assertEqual(post("http://localhost:9999").status, 200)  # through a tunnel
        self.assertEqual(post("https://meros.example").status, 200)  # through a proxy
        for origin in ("http://other.example", "http://localhost:9998", "http://localhost", "null", "localhost:9999"):
            self.assertRefused(post(origin), 403, "bad_origin")
        self.assertRefused(post("http://meros.example:81", "meros.example:80"), 403, "bad_origin")
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
        self.assertEqual(self.server.get("/", link).status, 200)
        self.assertRefused(self.server.post("segment", SMALL, link), 403, "bad_origin")
        self.assertRefused(self.server.get("/api/v1/info", link | {"Sec-Fetch-Mode": "no-cors"}), 403, "bad_origin")

    def test_headers(self):
        for reply in (
            self.server.get("/"),
            self.server.get("/no"),
            self.server.post("segment", SMALL, file="report.html"),
        ):
            self.assertIn("default-src 'none'", reply.headers["Content-Security-Policy"])
            self.assertEqual(reply.headers["X-Content-Type-Options"], "nosniff")
            self.assertIsNone(reply.headers["Access-Control-Allow-Origin"])

    def test_addresses_and_methods(self):
        for address in ("/db.json", "/../db.json", f"{self.folder}/db.json", "/api/v2/info", "/api/v1/createdb"):
            self.assertRefused(self.server.get(address), 404, "not_found")
        self.assertRefused(reply := self.server.get("/api/v1/search"), 405, "bad_method")
        self.assertEqual(reply.headers["Allow"], "POST")
        self.assertRefused(self.server.post("info", SMALL), 405, "bad_method")
        form = {"Content-Type": "multipart/form-data; boundary=x"}
        self.assertRefused(self.server.post("search", SMALL, form), 415, "bad_body", "--data-binary")

    def test_no_path_is_read_or_written(self):
        before = sorted(Path().iterdir())
        for option in ("list", "target-list", "superposed", "weights", "cath-names", "choppings", "colour-scripts"):
            for command in ("search", "annotate"):
                self.assertRefused(self.server.post(command, SMALL, **{option: "t0.pdb"}), 400, "bad_option", option)
        self.assertRefused(self.server.post("search", SMALL, database="./db"), 404, "no_database")
        self.assertRefused(self.server.post("search", b"", name="t0.pdb"), 422, "empty")
        self.assertEqual(self.server.post("annotate", SMALL, report="true").status, 200)
        self.assertEqual(sorted(Path().iterdir()), before)
        self.assertNotIn(self.folder.encode(), self.server.get("/api/v1/info").body)

    def test_bad_options(self):
        for name, value, words in (
            ("topk", 1001, "1 to 1000"),
            ("mintm", "nan", "0 to 1"),
            ("fastmode", "maybe", "true or false"),
            ("format", "query,nothing", "no column 'nothing'"),
            ("iterate", "", "search has no option"),
            ("pdb_chain", "A,B", "one id"),
            ("name", "../x.pdb", "without its folder"),
            ("name", b"\xff.pdb", "UTF-8"),
            ("name", "a\0b", "NUL"),
        ):
            self.assertRefused(self.server.post("search", SMALL, **{name: value}), 400, "bad_option", words)
        self.assertRefused(self.server.post("search", SMALL, pdb_chain="Z"), 422, "no_protein")

    def test_sizes(self):
        full = SMALL.ljust(MIB, b"\n")
        for pack in (bytes, gzip.compress, bz2.compress, lzma.compress, lambda text: lzma.compress(bz2.compress(text))):
            self.assertEqual(self.server.post("segment", pack(full)).status, 200)
            self.assertRefused(self.server.post("segment", pack(full + b"\n")), 413, "too_large", "1 MiB")
        self.assertEqual(self.server.post("segment", iter([SMALL[:99], SMALL[99:]])).status, 200)  # in chunks
        self.assertRefused(self.server.post("segment", iter([full] * 8)), 413, "too_large")
        for unsent in (head(2 * MIB, "Expect: 100-continue\r\n"), head(1 << 40)):
            with connect(self.server, unsent) as client:
                self.assertIn(b" 413 ", client.recv(100))
        self.assertRefused(self.server.post("segment", chains(3, 667)), 413, "too_many_residues", "2001 residues")
        self.assertEqual(
            self.server.post("segment", chains(3, 667), pdb_chain="c").json["tables"]["segment"][0]["nres"], 667
        )

    def test_decompression_is_bounded(self):
        before = self.server.peak_bytes()
        for piece in (gzip.compress(bytes(8 * MIB)), lzma.compress(bytes(8 * MIB), preset=0)):
            self.assertRefused(self.server.post("segment", piece * 100), 413, "too_large")
        # xz allows any amount of padding, which only the inner layer ever holds.
        padded = bz2.compress(lzma.compress(SMALL)) + bz2.compress(bytes(MIB)) * 1000
        self.assertRefused(self.server.post("segment", padded), 413, "too_large")
        self.assertLess(self.server.peak_bytes() - before, 100 * MIB)

    def test_an_answer_too_large(self):
        everything = {"topk": 1000, "mintm": 0, "mincov": 0, "format": ",".join(["qca"] * 64)}
        self.assertRefused(self.server.post("search", SMALL, **everything), 422, "answer_too_large", "8 MiB")

    def test_a_long_request_lets_others_by_and_ends_with_its_client(self):
        answered = self.server.info()["requests"]["answered"]
        first = start_long_request(self.server)
        self.assertEqual(self.server.post("search", SMALL, candidates=3).status, 200)
        self.assertFalse(has_news(first.sock))
        second = start_long_request(self.server)
        self.assertRefused(reply := self.server.post("search", SMALL), 503, "busy", "queue is full")
        self.assertIn("Retry-After", reply.headers)
        first.close()
        second.close()
        until(lambda: self.server.info()["requests"]["held"] == 0, "the requests to be dropped")
        self.assertEqual(self.server.info()["requests"]["answered"], answered + 1)

    def test_uploads_that_break_off_give_their_memory_back(self):
        for _ in range(50):  # more than all uploads may have
            connect(self.server, head(MIB) + bytes(MIB - 1)).close()
        until(lambda: self.server.post("segment", SMALL.ljust(MIB)).status == 200, "room for an upload")

    def test_answers_that_are_not_taken_give_their_memory_back(self):
        large = {"topk": 99, "candidates": 1, "mintm": 0, "mincov": 0, "format": ",".join(["qca"] * 64)}
        for _ in range(10):  # more than all answers may have
            connection = self.server.start("search", SMALL, file="search.tsv", **large)
            with connection.getresponse() as reply:
                self.assertEqual(reply.status, 200)
                self.assertGreater(reply.length, 3.3 * MIB)
            connection.close()

    def test_slow_clients_are_cut_off_but_slow_answers_are_not(self):
        paused = serve("db")
        self.addCleanup(paused.stop)
        waiting = start_long_request(paused, count=5)
        paused.process.send_signal(signal.SIGSTOP)
        self.addCleanup(paused.process.send_signal, signal.SIGCONT)
        silent = [connect(self.server, text) for text in (b"", b"GET / HT", *[head(1000) + b"ATOM"] * 3)]
        dripping = [connect(self.server, text) for text in (b"GET / HTTP/1.1\r\nX: ", head(MIB) + bytes(MIB - 9999))]
        self.assertEqual(self.server.post("search", SMALL, candidates=3).status, 200)

        def drip():
            time.sleep(0.5)
            for client in dripping:
                if not has_news(client):
                    client.send(b"x")
            return all(map(has_news, silent + dripping))

        until(drip, "the slow clients to be cut off")
        for client in silent + dripping:
            client.close()
        time.sleep(2)
        paused.process.send_signal(signal.SIGCONT)
        self.assertEqual(reply_on(waiting).status, 200)

    def test_stopping_answers_what_it_holds(self):
        server = serve("db")
        self.addCleanup(server.stop)
        idle, waiting = connect(server, head(1000)), start_long_request(server, count=1)
        self.addCleanup(idle.close)
        server.process.terminate()
        self.assertEqual(reply_on(waiting).status, 200)
        self.assertEqual(server.process.wait(), 0)
        self.assertIn("stopped; requests answered: 1", server.log())

    def test_stopping_cancels_what_takes_too_long(self):
        server = serve("db")
        self.addCleanup(server.stop)
        waiting = start_long_request(server)
        server.process.terminate()
        until(lambda: server.post("segment", b"").status == 503, "new requests to be refused")
        server.process.send_signal(signal.SIGSTOP)  # its time runs out, at no cost
        time.sleep(5)
        server.process.send_signal(signal.SIGCONT)
        self.assertRefused(reply_on(waiting), 503, "stopping", "cancelled")
        self.assertEqual(server.process.wait(), 0)

    def test_a_second_signal_ends_it_at_once(self):
        server = serve("db")
        self.addCleanup(server.folder.cleanup)
        self.addCleanup(start_long_request(server).close)
        server.process.terminate()
        until(lambda: "stopping" in server.log(), "the first signal")
        server.process.send_signal(signal.SIGINT)
        self.assertEqual(server.process.wait(), -signal.SIGINT)

    def test_a_failed_start(self):
        self.assertIn("missing", meros("serve", "--port", 0, "db", "missing", status=1).stderr)
        said = meros("serve", "--port", self.server.port, "missing", status=1).stderr
        self.assertRegex(said, rf"port {self.server.port} of 127.0.0.1: Address already in use; --port 0")

    def test_a_damaged_database_fails_its_own_requests_and_is_not_named(self):
        meros("createdb", "-t", 1, write("one.pdb", SMALL), "damaged")
        (traces,) = Path().glob("damaged.*.ca")
        traces.write_bytes(b"\xff" * traces.stat().st_size)
        server = serve(Path("damaged").absolute(), "db")
        self.addCleanup(server.stop)
        self.assertRefused(server.post("search", SMALL), 500, "failed")
        self.assertIn(f"{self.folder}/damaged", server.log())
        self.assertEqual(server.post("search", SMALL, database="db", candidates=3).status, 200)


support.main()
