#!/usr/bin/env python3
"""Measures what --report costs a run, and the size and opening time of a proteome's report."""

import argparse
import json
import os
import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import sets
from browser import Browser
from cpu_time import cpu_seconds_and_peak
from proteome import pack

HERE = Path(__file__).resolve().parent
ROW = re.compile(r"^(H\[|=T\[)(\d+)", re.MULTILINE)
ACTIONS = {
    "the first search": "const box = document.querySelector('input'); box.value = 'kinase';"
    "box.dispatchEvent(new Event('input'))",
    "sorting all chains by name": "document.querySelector('.chains header button').click();"
    "document.querySelector('.chains th button').click()",
    "showing a chain": "location.hash = 'chain=3'; await new Promise((done) => addEventListener('hashchange', done))",
}


def compare(case: str, command: Sequence[object]) -> None:
    runs = [cpu_seconds_and_peak([*command, *flags]) for flags in ([], ["--report"])]
    print(f"| {case} | " + " | ".join(f"{seconds:.1f} s, {peak / 1e6:.0f} MB" for seconds, peak in runs) + " |")


def compare_sizes(annotate: Sequence[object], database: Path, folder: Path, data: Path) -> None:
    """The devices have next to nothing to do here, which leaves the reading and the writing."""
    structures = sets.from_npz(data / "afdb.npz")
    models = [(f"{structure.name}.pdb", sets.pdb_text(structure).encode()) for structure in structures]
    for copies in (1, 10):
        cuts = (f"{copy}-{structure.name}\t1-10\n" for copy in range(copies) for structure in structures)
        (folder / "cuts").write_text("".join(cuts))
        tar = pack(folder / "traces.tar", models, copies * len(models))
        light = ["--choppings", folder / "cuts", "--candidates", 1, "--mincos", -1, tar, database, folder / "light"]
        compare(f"{copies * len(models):,} traces, one alignment each", [*annotate, *light])


def repeat(small: Path, large: Path, chains: int, rows: int) -> None:
    """Each copy has new names, and hits new targets until the database has no more."""
    program, run, *originals = small.read_text().split("\n<p>")
    used = {row: n for n, row in enumerate(re.findall(r"^=T\[(\d+)", "".join(originals), re.MULTILINE))}
    with large.open("w") as file:
        file.write(f"{program}\n<p>{run}")
        for number in range(chains):
            copy, chain = divmod(number, len(originals))
            shift = copy % max(rows // len(used), 1) * len(used)
            lines = ROW.sub(lambda found: f"{found[1]}{used[found[2]] + shift}", originals[chain])  # noqa: B023
            if copy * len(used) != shift:
                lines = re.sub(r"\n=.*", "", lines)
            file.write("\n<p>" + lines.rstrip("\n").replace('C["', f'C["{copy}-', 1))
        file.write("\n")


def cpu_seconds(browser: Browser) -> float:
    """Of all its processes."""
    ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if browser.profile.name in (process / "cmdline").read_text(errors="replace"):
                ticks += sum(map(int, (process / "stat").read_text().rsplit(")", 1)[1].split()[11:13]))
        except OSError:  # it has just ended
            pass
    return ticks / os.sysconf("SC_CLK_TCK")


def open_once(page: Path) -> list[tuple[float, float]]:
    """Wall and CPU seconds in a new browser, until each result is drawn."""
    browser, times = Browser(), []
    time.sleep(3)  # for it to finish starting
    for action in (None, *ACTIONS.values()):
        start, used = time.perf_counter(), cpu_seconds(browser)
        if action:
            browser.evaluate(f"(async () => {{ {action} }})()")
            browser.settle()
        else:
            browser.open(page.as_uri())
        times.append((time.perf_counter() - start, cpu_seconds(browser) - used))
    assert not browser.complaints, browser.complaints
    browser.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="cath.npz as a labelled database")
    parser.add_argument("-d", "--devices", default="cpu", help="cpu, cuda, or some cards")
    parser.add_argument("-t", "--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--models", type=int, default=59, help="to annotate; the reference data's 59 are repeated")
    parser.add_argument("--chains", type=int, default=25_000, help="in the large report")
    parser.add_argument("--keep", type=Path, help="where to leave that")
    parser.add_argument("--meros", type=Path, default=HERE.parent / "build/meros")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    options = parser.parse_args()
    data = options.shared / "data"
    models = [(path.name, path.read_bytes()) for path in sorted((data / "alphafold").iterdir())]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tar, large = pack(folder / "models.tar", models, options.models), options.keep or folder / "large.html"
        flags = ["-d", options.devices, "-t", options.threads, "--cath-names", data / "cath-names.txt"]
        print("| CPU time and peak memory | without | with --report |\n| --- | --- | --- |")
        annotate = [options.meros, "annotate", *flags]
        compare(f"{options.models} models", [*annotate, tar, options.database, folder / "out"])
        compare_sizes(annotate, options.database, folder, data)
        rows = json.loads((folder / "out_run.json").read_text())["database"]["domains"]
        repeat(folder / "out.html", large, options.chains, rows)

        text = large.read_text()
        residues = sum(json.loads(line)[4] for line in re.findall("^<p>C(.*)", text, re.MULTILINE))
        domains, hits, targets = (text.count(f"\n{kind}[") for kind in ("D", "H", "=T"))
        print(f"\n{options.chains:,} chains, {residues:,} residues, {domains:,} domains, {hits:,} hits of", end=" ")
        print(f"{targets:,} targets: {large.stat().st_size / 1e6:.0f} MB\n\n| | wall | CPU |\n| --- | --- | --- |")
        runs = [open_once(large.resolve()) for _ in range(3)]
        for name, times in zip(["opening", *ACTIONS], zip(*runs, strict=True), strict=True):
            wall, cpu = (statistics.median(values) for values in zip(*times, strict=True))
            print(f"| {name} | {wall:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
