"""What the command-line tests share. ctest sets MEROS and MEROS_SHARED, and passes a device's name."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MEROS = os.environ["MEROS"]
SHARED = Path(os.environ["MEROS_SHARED"])
DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cpu"
EXAMPLES = Path(__file__).parents[1] / "build/examples"  # from scripts/examples
SKIPPED = 77


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def meros(*arguments, status=0, device=DEVICE):
    """Runs one command, which must end with `status`."""
    command = [MEROS, arguments[0], "-d", device, *map(str, arguments[1:])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stderr}"
    return done


def table(text):
    """The rows of a table with a header, as dictionaries."""
    header, *rows = (line.split("\t") for line in text.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def scratch(test):
    """A folder that lasts as long as the test."""
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    return Path(folder.name)


def class_scratch(cls, enter=False):
    """A folder for all the tests of a class, and if asked their working directory."""
    folder = tempfile.TemporaryDirectory()
    cls.addClassCleanup(folder.cleanup)
    if enter:
        cls.addClassCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
    return Path(folder.name)


def main(needs_shared=False):
    if needs_shared and not SHARED.is_dir():
        skip(f"{SHARED} is missing")
    if DEVICE == "cuda" and not Path("/dev/nvidiactl").exists():
        skip("no GPU")
    unittest.main(argv=sys.argv[:1], verbosity=2)
