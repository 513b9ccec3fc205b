"""The programs that sensitivity.py compares. Each gives its hits, best first, and what the search took."""

import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cpu_time import children_seconds, run

Hits = dict[str, list[str]]  # from a query to its targets
EVERY_HIT = ("-m", 0, "-c", 0)


def name_of(file: str | Path) -> str:
    return re.sub(r"(\.(pdb|ent|cif))?(\.gz)?$", "", Path(file).name)


def read_hits(table: Path) -> Hits:
    hits: Hits = {}
    with table.open() as rows:
        for query, target, *_ in (row.split() for row in rows):
            hits.setdefault(name_of(query), []).append(name_of(target))
    return hits


@dataclass(frozen=True)
class Bench:
    structures: Path  # a folder with a file for each target
    out: Path
    meros: Path
    database: Path | None
    device: str
    threads: int

    @property
    def scratch(self) -> Path:
        return self.out / "scratch"

    def meros_database(self) -> Path:
        made = self.out / "merosdb.json"
        if not self.database and not made.exists():
            run(self.meros, "createdb", "-d", self.device, "-t", self.threads, self.structures, made.with_suffix(""))
        return self.database or made

    def foldseek_database(self) -> Path:
        made = self.out / "foldseekdb"
        if not made.with_suffix(".done").exists():
            run("foldseek", "createdb", self.structures, made, "--threads", self.threads)
            made.with_suffix(".done").touch()
        return made


def meros(bench: Bench, queries: Path, table: Path, options: Sequence[object]) -> None:
    columns = "query,target,p_superfamily,p_fold,evalue"
    options = ["-d", bench.device, "-t", bench.threads, "--format", columns, *options]
    run(bench.meros, "search", *options, queries, bench.meros_database(), bench.scratch / "meros", "tmp")
    (bench.scratch / "meros_search.tsv").rename(table)


def foldseek(bench: Bench, queries: Path, table: Path, options: Sequence[object]) -> None:
    options = ["--threads", bench.threads, "--format-output", "query,target", *options]
    run("foldseek", "easy-search", queries, bench.foldseek_database(), table, bench.scratch / "foldseek", *options)


def write_by_mean_tm(table: Path, pairs: list[tuple[str, str, float, float]]) -> None:
    table.write_text("".join(f"{q}\t{t}\n" for q, t, _, _ in sorted(pairs, key=lambda p: (p[0], -p[2] - p[3]))))


def gtalign(bench: Bench, queries: Path, table: Path) -> None:
    options = ["-s", 0, "--pre-score=0", "--pre-similarity=0", "--nhits=999999", "--nalns=999999"]
    options += [f"--cpu-threads={bench.threads}"] * (bench.device == "cpu")
    run("gtalign", f"--qrs={queries}", f"--rfs={bench.structures}", "-o", bench.scratch / "gtalign", *options)
    pairs = []
    for report in map(Path.read_text, (bench.scratch / "gtalign").glob("*.out")):
        query = name_of(re.findall(r"Query \(\d+ residues\):\s+(\S+)", report)[0])
        scores = re.findall(r"^>(\S+).*?TM-score \S+ = ([\d.]+) / ([\d.]+)", report, re.MULTILINE | re.DOTALL)
        pairs += [(query, name_of(target), float(first), float(second)) for target, first, second in scores]
    write_by_mean_tm(table, pairs)


def tmalign(bench: Bench, queries: Path, table: Path) -> None:
    def align(query: Path, target: Path) -> tuple[str, str, float, float]:
        first, second = re.findall(r"TM-score= *([\d.]+)", run("TMalign", query, target).stdout)[:2]
        return name_of(query), name_of(target), float(first), float(second)

    with ThreadPoolExecutor(bench.threads) as pool:
        targets = sorted(bench.structures.iterdir())
        write_by_mean_tm(
            table, [pair for query in queries.iterdir() for pair in pool.map(partial(align, query), targets)]
        )


@dataclass(frozen=True)
class Searcher:
    name: str
    series: str  # its line or mark in the plot
    cost: int  # 0 for usual, 1 for slow, 2 for one that aligns every pair
    search: Callable[[Bench, Path, Path], None]
    prepare: Callable[[Bench], object] = lambda _: None


@dataclass(frozen=True)
class Outcome:
    searcher: Searcher
    queries: int
    table: Path
    cpu_seconds: float
    seconds: float


def searchers(candidates: Sequence[int], fast_candidates: Sequence[int]) -> Iterator[Searcher]:
    """meros, and the peers that are installed."""

    def ours(name: str, series: str, *options: object) -> Searcher:
        return Searcher(name, series, 0, partial(meros, options=options), Bench.meros_database)

    def theirs(name: str, cost: int, *options: object) -> Searcher:
        return Searcher(name, name, cost, partial(foldseek, options=options), Bench.foldseek_database)

    yield ours("meros, 300, default limits", "meros, default limits", "-k", 300, "--candidates", 300)
    for series, counts, flags in (("meros -f", fast_candidates, ["-f"]), ("meros", candidates, [])):
        for count in counts:
            yield ours(f"{series}, {count} candidates", series, "--candidates", count, "-k", count, *EVERY_HIT, *flags)
    if shutil.which("foldseek"):
        thorough = ("-s", 9.5, "-e", 10, "--max-seqs", 2000)
        yield theirs("Foldseek, default", 0)
        yield theirs("Foldseek, 2000 candidates", 0, *thorough)
        yield theirs("Foldseek, TM mode", 1, *thorough, "--alignment-type", 1)
    if shutil.which("gtalign"):
        yield Searcher("GTalign", "GTalign", 2, gtalign)
    if shutil.which("TMalign"):
        yield Searcher("TM-align", "TM-align", 2, tmalign)


def outcome_of(searcher: Searcher, bench: Bench, queries: Sequence[Path]) -> Outcome:
    """Searches, unless the folder holds the same search already. Making a database is not timed."""
    table = bench.out / (re.sub(r"\W+", "-", searcher.name) + ".tsv")
    record, names = table.with_suffix(".json"), [query.name for query in queries]
    if not record.exists() or json.loads(record.read_text())["queries"] != names:
        record.unlink(missing_ok=True)
        shutil.rmtree(bench.scratch, ignore_errors=True)
        (bench.scratch / "queries").mkdir(parents=True)
        for query in queries:
            shutil.copy(query, bench.scratch / "queries")
        searcher.prepare(bench)
        cpu, wall = children_seconds(), time.perf_counter()
        searcher.search(bench, bench.scratch / "queries", table)
        record.write_text(
            json.dumps({"queries": names, "took": [children_seconds() - cpu, time.perf_counter() - wall]})
        )
        shutil.rmtree(bench.scratch)
    return Outcome(searcher, len(queries), table, *json.loads(record.read_text())["took"])
