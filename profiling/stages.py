"""Each stage's cases, with its peer where that is installed. The CPU gets smaller ones."""

import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import seeded
import sets
import work
from measure import Result, results_of, whole_process

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "models/weights"


@dataclass(frozen=True)
class Row:
    ours: Result
    peer: Result | None = None
    limit: float | None = None  # the rate at the device's measured ceiling


@dataclass(frozen=True)
class Bench:
    build: Path
    shared: Path
    scratch: Path
    device: str
    threads: int

    @property
    def on_cpu(self) -> bool:
        return self.device.startswith("cpu")

    @cached_property
    def ceilings(self) -> dict[str, Result]:
        return {result.case: result for result in self.run("ceilings")}

    def run(self, stage: str, *arguments: object) -> list[Result]:
        return results_of(self.build / f"bench_{stage}", self.device, self.threads, *arguments)

    def meros(self, command: str, *arguments: object) -> list[object]:
        return [self.build / "meros", command, "-d", self.device, "-t", self.threads, *arguments]

    def structures(self, name: str) -> list[sets.Structure]:
        return sets.from_npz(self.shared / "data" / f"{name}.npz")

    def pack(self, name: str, structures: Sequence[sets.Structure]) -> Path:
        sets.pack(self.scratch / name, structures)
        return self.scratch / name

    def python_peer(self, module: str, script: str, *arguments: object) -> dict[str, Result]:
        if not self.on_cpu or not importlib.util.find_spec(module):
            return {}
        return {result.case: result for result in results_of(sys.executable, HERE / script, *arguments)}


def sizes(bench: Bench, source: Sequence[sets.Structure], pairs: float) -> dict[str, list[sets.Structure]]:
    """One usual chain, batches of short to long ones with about `pairs` residue pairs each, and one giant."""
    counts = [(300, 1), *((n, max(1, int(pairs / (n * (n + 300))))) for n in (30, 300, 3000)), (10000, 1)]
    affordable = [(n, count) for n, count in counts if not bench.on_cpu or n * n <= 15 * pairs * bench.threads]
    return {f"{count} x {n} residues": sets.of_length(source, n, count) for n, count in affordable}


def embed(bench: Bench) -> Iterator[Row]:
    domains = bench.structures("scop40")
    step = 100 if bench.on_cpu else 1
    cases = {"SCOP40": domains[::step]} | sizes(bench, domains, 4e6 if bench.on_cpu else 2e8)
    files = [bench.pack(name, structures) for name, structures in cases.items()]
    weights = WEIGHTS / "embedder.safetensors"
    peers = bench.python_peer("torch", "torch_baseline.py", bench.threads, "embed", weights, *files[:2])
    for result in bench.run("embed", *files):
        yield Row(result, peers.get(result.case), bench.ceilings["16-bit product"].rate / work.EMBED_FLOP_PER_PAIR)


def segment_with(bench: Bench, label: str, weights: Path, shape: seeded.Shape, scale: float) -> Iterator[Row]:
    models = bench.structures("afdb")
    step = int(40 / scale) if bench.on_cpu else 1
    cases = {"AlphaFold models": models[::step]} | sizes(bench, models, scale * (1e7 if bench.on_cpu else 3e8))
    cases = {f"{label}, {name}": structures for name, structures in cases.items()}
    files = [bench.pack(name, structures) for name, structures in cases.items()]
    peers = bench.python_peer("torch", "torch_baseline.py", bench.threads, "segment", weights, *files[:2])
    for result in bench.run("segment", weights, *files):
        flop = work.segment_flop_per_residue(shape, [len(s.ca) for s in cases[result.case]])
        yield Row(result, peers.get(result.case), bench.ceilings["16-bit product"].rate / flop)


def segment(bench: Bench) -> Iterator[Row]:
    bundled, published = WEIGHTS / "segmenter.safetensors", bench.scratch / "published.safetensors"
    header, _ = json.JSONDecoder().raw_decode(bundled.read_bytes()[8:].decode(errors="replace"))
    yield from segment_with(bench, "bundled", bundled, seeded.Shape(**json.loads(header["__metadata__"]["shape"])), 1)
    seeded.save(published, seeded.Shape(), seeded.weights(seeded.Shape()))
    yield from segment_with(bench, "published shape", published, seeded.Shape(), 0.2)


def scan(bench: Bench) -> Iterator[Row]:
    databases = {30_000: [1, 100, 100_000], 50_000_000: [1, 100, 4096], 365_000_000: [1]}
    if bench.on_cpu:
        databases = {30_000: [1, 100, 100_000], 2_000_000: [1, 100, 4096]}
    for rows, counts in databases.items():
        cases = [f"{count}:100" for count in counts]
        peers = bench.python_peer("faiss", "faiss_baseline.py", bench.threads, rows, *cases)
        for count, result in zip(counts, bench.run("scan", "scattered", rows, *cases), strict=True):
            by_products = 2 * bench.ceilings["16-bit product"].rate / work.SCAN_OPERATIONS_PER_SCORE  # int8 is twice
            by_memory = count * bench.ceilings["copy"].rate / work.SCAN_BYTES_PER_ROW
            yield Row(result, peers.get(result.case), min(by_products, by_memory))


def align(bench: Bench) -> Iterator[Row]:
    domains = bench.structures("scop40")
    number = {s.name: i for i, s in enumerate(domains)}
    _, *pairs = (line.split("\t") for line in (bench.shared / "data/tmalign_pairs.tsv").read_text().splitlines())
    answers = bench.scratch / "answers"
    answers.write_text("".join(f"{number[query]} {number[target]} {score}\n" for query, target, score, *_ in pairs))
    usual, *others = bench.run("align", bench.pack("scop40", domains), answers)
    mean_length = sum(len(s.ca) for s in domains) / len(domains)
    yield Row(usual, None, bench.ceilings["fp32 product"].rate / (work.ALIGN_FLOP_PER_RESIDUE_PAIR * mean_length**2))
    yield from map(Row, others)


def align_command(bench: Bench) -> Iterator[Row]:
    domains = bench.structures("scop40")
    queries, targets = (domains[5::900], domains[::40]) if bench.on_cpu else (domains[5::90], domains)
    folders = [sets.write_traces(bench.scratch / name, s) for name, s in (("queries", queries), ("targets", targets))]
    count = len(queries) * len(targets)
    case = f"`meros align`, {len(queries)} x {len(targets)} SCOP40 domains"
    ours = whole_process("align", case, count, "pairs", bench.meros("align", *folders))
    peers = []
    if bench.on_cpu and shutil.which("TMalign"):
        pairs = bench.scratch / "pairs"
        pairs.write_text("".join(f"{q}\0{t}\0" for q in folders[0].iterdir() for t in folders[1].iterdir()))
        command = ["xargs", "-0", "-a", pairs, "-n", 2, "-P", bench.threads, "TMalign"]
        peers.append(whole_process("align", case, count, "pairs", command, name="TMalign"))
    if shutil.which("gtalign"):
        command = ["gtalign", f"--qrs={folders[0]}", f"--rfs={folders[1]}", "-o", bench.scratch / "gtalign"]
        command += ["-s", 0, "--pre-score=0", "--pre-similarity=0", "--nhits=999999", "--nalns=1"]
        command += [f"--cpu-threads={bench.threads}"] * bench.on_cpu
        peers.append(whole_process("align", case, count, "pairs", command))
    yield from [Row(ours, peer) for peer in peers] or [Row(ours)]


def read(bench: Bench) -> Iterator[Row]:
    folder, models = bench.scratch / "models", sorted((bench.shared / "data/alphafold").iterdir())
    folder.mkdir()
    copies = 10 * bench.threads
    for copy in range(copies):
        for model in models:
            shutil.copyfile(model, folder / f"{copy}-{model.name}")
    case, count = f"`meros inspect`, {copies * len(models)} gzipped AlphaFold files", copies * len(models)
    peer = None
    if shutil.which("foldseek"):
        command = ["foldseek", "createdb", folder, bench.scratch / "foldseek", "--threads", bench.threads]
        peer = whole_process("read", case, count, "files", command)
    yield Row(whole_process("read", case, count, "files", bench.meros("inspect", folder)), peer)


def search(bench: Bench) -> Iterator[Row]:
    domains = (bench.structures("cath") + bench.structures("scop40"))[: 30_000 : 50 if bench.on_cpu else 1]
    models, database = bench.structures("afdb"), bench.scratch / "db"
    command = bench.meros("createdb", sets.write_traces(bench.scratch / "domains", domains), database)
    yield Row(whole_process("whole", f"`createdb`, {len(domains)} domains", len(domains), "domains", command))
    one = [next(model for model in models if len(model.ca) == 300)]
    for name, chains in (("one 300-residue chain", one), ("AlphaFold models", models[:: 100 if bench.on_cpu else 1])):
        inputs = sets.write_traces(bench.scratch / name, chains)
        command = bench.meros("easy-search", inputs, database, bench.scratch / "out", bench.scratch)
        case = f"`easy-search` of that, {name if chains is one else f'{len(chains)} {name}'}"
        yield Row(whole_process("whole", case, len(chains), "chains", command))


def check_networks(bench: Bench) -> None:
    """The scan's and the aligner's benchmarks check their own answers."""
    tests = HERE.parent / "tests"
    settings = [f"MEROS={bench.build / 'meros'}", f"MEROS_SHARED={bench.shared}", f"PYTHONPATH={tests}:{HERE}"]
    for test in ("test_expected_networks.py", "test_reference_networks.py"):
        command = ["env", *settings, sys.executable, str(tests / "devices" / test), bench.device]
        subprocess.run(command, stdout=sys.stderr, check=True)


STAGES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    stage.__name__: stage for stage in (embed, segment, scan, align, align_command, read, search)
}
