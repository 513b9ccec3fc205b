"""What the tests of the built libraries share."""

from pathlib import Path

from support import EXAMPLES, MEROS, skip

BUILD = Path(MEROS).parent
CHECKOUT = Path(__file__).parents[2]

if b"__asan_init" in (BUILD / "libmeros.so").read_bytes():
    skip("only a sanitized program can load a sanitized library")
if not EXAMPLES.is_dir():
    skip(f"{EXAMPLES} is missing")
