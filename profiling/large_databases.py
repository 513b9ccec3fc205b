#!/usr/bin/env python3
"""Searches a generated database through the command line, from a cold cache and within limits on memory, and checks
that each search returns exactly the planted neighbours. Prints the table of large-databases.md."""

import argparse
import math
import mmap
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import planted
from measure import results_of, time_once

READERS = 4
READ_BYTES = 8 << 20
CAP = 1 << 30
REPEATS = range(3)


def forget(folder: Path) -> None:
    for path in folder.iterdir():
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def disk_rate(path: Path) -> float:
    """Large reads past the cache, several at once."""
    size, file = path.stat().st_size, os.open(path, os.O_RDONLY | os.O_DIRECT)

    def read(reader: int) -> None:
        aligned = mmap.mmap(-1, READ_BYTES)
        for at in range(reader * READ_BYTES, size, READERS * READ_BYTES):
            os.preadv(file, [aligned], at)

    start = time.perf_counter()
    with ThreadPoolExecutor(READERS) as pool:
        list(pool.map(read, range(READERS)))
    os.close(file)
    return size / (time.perf_counter() - start)


@contextmanager
def capped(parent: Path) -> Iterator[list[object]]:
    """Gives what to put before a command, for it to run in a new cgroup."""
    cgroup = Path(tempfile.mkdtemp(prefix="meros-", dir=parent))
    try:
        version_2 = cgroup / "memory.max"
        (version_2 if version_2.exists() else cgroup / "memory.limit_in_bytes").write_text(str(CAP))
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', cgroup / "cgroup.procs"]
    finally:
        cgroup.rmdir()


class Benchmark:
    def __init__(self, given: argparse.Namespace, work: Path) -> None:
        self.given, self.work, self.large = given, work, work / "large"
        self.expected = planted.make(given.build / "meros", given.devices, work, given.rows, given.queries, given.k)
        self.streamed_bytes = sum((self.large / key).stat().st_size for key in planted.STREAMED)
        self.link = min((r.rate for r in results_of(given.build / "bench_link", given.devices, 1)), default=math.inf)

    def search(
        self, queries: int, database: Path, options: Sequence[object], before: Sequence[object]
    ) -> tuple[float, int]:
        for old in self.work.glob("out*"):
            old.unlink()
        inputs = sorted((self.work / "queries").iterdir())[:queries]
        k = self.given.k
        wanted = ["-k", k, "--candidates", k, "--mintm", 0, "--mincov", 0, "--format", "query,emb_rank,target"]
        command = [self.given.build / "meros", "search", "-d", self.given.devices, *wanted, *options, *inputs]
        return time_once([*before, *command, database, self.work / "out", self.work / "tmp"])

    def check(self, queries: int) -> None:
        found: dict[str, list[str]] = {}
        hits = [line.split("\t") for line in (self.work / "out_search.tsv").read_text().splitlines()]
        for query, _, target in sorted(hits, key=lambda hit: int(hit[1])):
            found.setdefault(query, []).append(target)
        if found != dict(list(self.expected.items())[:queries]):
            sys.exit("the search did not return the planted neighbours")

    def timed(
        self, queries: int, is_cold: bool, options: Sequence[object], before: Sequence[object]
    ) -> tuple[float, int]:
        if is_cold:
            forget(self.large)
        taken = self.search(queries, self.large / "db", options, before)
        self.check(queries)
        return taken

    def measure(self, name: str, options: Sequence[object] = (), before: Sequence[object] = ()) -> None:
        """What a search takes at any size is timed on the small database, and left out of the rate of reading."""
        start_up = min(
            self.search(1, self.work / "small", [*options, "-k", 1, "--candidates", 1], before)[0] for _ in REPEATS
        )
        for is_cold in (True, False):
            disk, runs = [], []
            for _ in REPEATS:
                disk.append(disk_rate(self.large / "int8_rows") if is_cold else math.inf)
                runs.append(self.timed(1, is_cold, options, before))
            seconds, ceiling = min(runs)[0], min(max(disk), self.link)
            rate = self.streamed_bytes / (seconds - start_up)
            share = f"{rate / ceiling:.0%} of {ceiling / 1e9:.2f} GB/s" if ceiling < math.inf else ""
            report(name, 1, is_cold, (seconds, max(peak for _, peak in runs)), f"{rate / 1e9:.2f} GB/s | {share}")
        report(name, self.given.queries, True, self.timed(self.given.queries, True, options, before), "|")


def report(name: str, queries: int, is_cold: bool, taken: tuple[float, int], rates: str) -> None:
    cache = "cold" if is_cold else "again"
    print(f"| {name} | {queries} | {cache} | {taken[0]:.2f} s | {taken[1] / 2**20:.0f} MiB | {rates} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", help="as for meros -d: cpu, cuda, or a list")
    parser.add_argument("--rows", type=int, help="20 M on the CPU, else 50 M; each takes 140 bytes of disk")
    parser.add_argument("--queries", type=int, default=8)
    parser.add_argument("-k", type=int, default=300)
    parser.add_argument("--folder", type=Path, default=Path(), help="on the disk to be measured")
    parser.add_argument("--cgroup", type=Path, help="a memory cgroup under which to make one of 1 GiB")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    given = parser.parse_args()
    on_cpu = given.devices.startswith("cpu")
    given.rows = given.rows or (20_000_000 if on_cpu else 50_000_000)
    with tempfile.TemporaryDirectory(dir=given.folder) as work:
        benchmark = Benchmark(given, Path(work))
        print("| limit | queries | cache | whole run | peak memory | rows read at | of the disk or bus |")
        print("| --- " * 7 + "|")
        benchmark.measure("none")
        # Cards that may keep a fifth of the rows each shard them, and stream the rest unless there are many.
        limit = ["--max-memory", "1G"] if on_cpu else ["--max-gpu-memory", "3G"]
        benchmark.measure(f"`{' '.join(limit)}`", limit)
        if given.cgroup:
            with capped(given.cgroup) as before:
                benchmark.measure("cgroup of 1 GiB", before=before)


if __name__ == "__main__":
    main()
