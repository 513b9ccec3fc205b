"""Lets a fit call meros's own C, so that each feature is written once. Needs cc."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def compile_library(*sources: str) -> ctypes.CDLL:
    """The sources are named from the top of the repository."""
    flags = ["-O3", "-fno-math-errno", "-ffp-contract=off", "-fopenmp-simd", "-shared", "-fPIC", "-I.", "-Iinclude"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/library.so"
        subprocess.run(["cc", *flags, "-o", library, *sources, "-lxxhash", "-lm"], cwd=ROOT, check=True)
        return ctypes.CDLL(library)
