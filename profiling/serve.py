#!/usr/bin/env python3
"""Times the server beside the command line, on the same structures, and checks that their hits are the same.

profiling/serve.py build/meros FOLDER DB
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cpu_time
from serve_client import Server

CLIENTS = 50
TABLES = {"easy-search": "search.tsv", "annotate": "domains.tsv"}


def processor_seconds(server: Server | None) -> float:
    """Of the server, or else of the commands that have ended."""
    if server:
        return time.clock_gettime(~server.process.pid << 3 | 2)  # Linux's number for another process's clock
    return cpu_time.children_seconds()


def measure(
    case: str, ask: Callable[[Sequence[Path]], str], jobs: Sequence[Sequence[Path]], clients: int, server: Server | None
) -> list[str]:
    """Prints a row of the table, and returns the rows that were found."""

    def timed(job: Sequence[Path]) -> tuple[float, list[str]]:
        start = time.perf_counter()
        rows = ask(job).splitlines()[1:]
        return time.perf_counter() - start, rows

    start, used = time.perf_counter(), processor_seconds(server)
    with ThreadPoolExecutor(clients) as pool:
        latencies, tables = zip(*pool.map(timed, jobs), strict=True)
    seconds, used, chains = time.perf_counter() - start, processor_seconds(server) - used, sum(map(len, jobs))
    memory = f"{server.peak_bytes() >> 20} MiB" if server else ""
    print(
        f"| {case} | {1000 * used / chains:.0f} ms | {statistics.median(latencies):.3f} s | {max(latencies):.2f} s "
        f"| {chains / seconds:.2f} | {memory} |",
        flush=True,
    )
    return [row for table in tables for row in table]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("folder", type=Path, help=f"of structures; {CLIENTS} are taken, evenly spaced by name")
    parser.add_argument("database")
    parser.add_argument("--command", choices=TABLES, default="easy-search")
    parser.add_argument("--devices", default="auto")
    parser.add_argument("--threads", default="-1")
    given = parser.parse_args()
    every = sorted(given.folder.iterdir())
    paths = [every[n * len(every) // CLIENTS] for n in range(CLIENTS)]
    singly, shared = [[path] for path in paths], ["-d", given.devices, "-t", given.threads]

    def run(inputs: Sequence[Path]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            more = ["tmp", "--output_headers"] if given.command == "easy-search" else []
            cpu_time.run(given.program, given.command, *shared, *inputs, given.database, f"{folder}/out", *more)
            return Path(f"{folder}/out_{TABLES[given.command]}").read_text(encoding="utf-8")

    def post(inputs: Sequence[Path]) -> str:
        reply = server.post(given.command, inputs[0].read_bytes(), name=inputs[0].name)
        return str(reply.json["files"][TABLES[given.command]])

    print("| | CPU time a chain | median wait | longest | chains/s | peak memory |\n" + "| --- " * 6 + "|")
    wanted = measure("command line, one run for all", run, [paths], 1, None)
    assert measure("command line, a run for each", run, singly, 1, None) == wanted
    server = Server(given.program, *shared, given.database)
    try:
        assert measure("server, 1 client", post, singly, 1, server) == wanted
        before = server.info()["batches"]
        assert measure(f"server, {CLIENTS} clients", post, singly, CLIENTS, server) == wanted
        batches = {key: count - before[key] for key, count in server.info()["batches"].items()}
        print(f"{len(wanted)} rows, the same each time; {batches['shared']} of {batches['all']} batches were shared")
    finally:
        server.stop()


if __name__ == "__main__":
    main()
