"""Time Faiss's IndexFlatIP on the cases of bench_scan, and print the same result lines."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import faiss  # type: ignore[import-untyped,import-not-found,unused-ignore]
import numpy as np
from numpy.typing import NDArray

DIM = 128


def unit_rows(count: int, seed: int) -> NDArray[np.float32]:
    rows = np.random.default_rng(seed).standard_normal((count, DIM), dtype=np.float32)
    faiss.normalize_L2(rows)
    return rows


def median_seconds(run: Callable[[], object]) -> float:
    """As bench_time in bench.h: one run to warm up, then up to 15 within a second."""
    run()
    seconds: list[float] = []
    while len(seconds) < 15 and sum(seconds) < 1:
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, help="0 for all")
    parser.add_argument("rows", type=int)
    parser.add_argument("cases", nargs="+", metavar="QUERIES:K")
    args = parser.parse_args()
    if args.threads > 0:
        faiss.omp_set_num_threads(args.threads)
    index = faiss.IndexFlatIP(DIM)
    index.add(unit_rows(args.rows, 1))
    for case in args.cases:
        count, k = map(int, case.split(":"))
        seconds = median_seconds(partial(index.search, unit_rows(count, 2), k))
        name = f"{args.rows} scattered rows, {count} queries, k = {k}"
        rate = args.rows * count / seconds
        print(f"scan\t{name}\tFaiss {faiss.__version__}\t{rate:.6g}\tscores/s\t{seconds:.6g}", flush=True)


if __name__ == "__main__":
    main()
