"""The tables that the benchmarks read and print."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path


def read_rows(path: Path | str) -> list[dict[str, str]]:
    """Of one of meros's tables with a header."""
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]] = ()) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
