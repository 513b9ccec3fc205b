"""Prints the last tables of reading.md: what it costs to refuse a bomb, and to read the largest things that are not."""

import argparse
import bz2
import gzip
import lzma
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bombs import COMPRESSORS, MEBIBYTE, SIZE, one_gzip_member, repeated, tar_header, zip_without_directory

Files = dict[str, bytes]
ATOMS = [f"ATOM      1  CA  ALA A{i:4}    {3.8 * i:8.3f}   0.000   0.000\n" for i in range(1, 11)]
PDB = "".join(ATOMS).encode()
TAGS = "label_atom_id label_comp_id auth_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z pdbx_PDB_model_num"
LOOP = "loop_\n" + "".join(f"_atom_site.{tag}\n" for tag in TAGS.split())
# Run by a Python of its own, since a child's peak memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000, 2_000_000_000))
done = subprocess.run(sys.argv[1:], capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
seconds = f"{used.ru_utime + used.ru_stime:.2f}"
print(done.returncode, done.stdout.count(10) - 1, seconds, used.ru_maxrss // 1000, sep=" | ")
"""


def bombs() -> Iterator[tuple[str, Files]]:
    zeros, text = bytes(MEBIBYTE), (PDB * 2000)[:MEBIBYTE]
    gzipped, header = one_gzip_member(zeros), gzip.compress(tar_header("x.pdb", SIZE))
    packed = {suffix: repeated(compress, zeros) for suffix, compress in COMPRESSORS.items()}
    yield "gzip, one member", {"x.pdb.gz": gzipped}
    for suffix, content in packed.items():
        yield f"{suffix}, many frames", {f"x.pdb.{suffix}": content}
    for suffix, compress in (("gz", gzip.compress), ("xz", lzma.compress), ("bz2", bz2.compress)):
        yield f"{suffix} of atoms", {f"x.pdb.{suffix}": repeated(compress, text)}
    yield "gzip twice", {"x.pdb.gz.gz": gzip.compress(gzipped)}
    yield "gzip in a tar", {"x.tar": tar_header("x.pdb.gz", len(gzipped)) + gzipped + bytes(-len(gzipped) % 512 + 1024)}
    yield "tar.gz", {"x.tar.gz": header + packed["gz"]}
    yield "zip", {"x.zip": zip_without_directory("x.pdb", zeros)}
    yield "16 gzip files", {f"{i}.pdb.gz": gzipped for i in range(16)}
    yield "4 each of gz, zst, xz, bz2", {f"{i}{end}.pdb.{end}": packed[end] for i in range(4) for end in packed}


def large_files(scale: int) -> Iterator[tuple[str, str]]:
    def rows(chain: object, model: int, length: int) -> str:
        return "".join(f"CA ALA {chain} {i} {3.8 * i:.1f} 0 0 {model}\n" for i in range(length))

    yield f"{500 * scale:,} chains", LOOP + "".join(rows(chain, 1, 300) for chain in range(500 * scale))
    yield f"{25000 * scale:,} models, mmCIF", LOOP + "".join(rows("A", model, 10) for model in range(25000 * scale))
    yield f"{25000 * scale:,} models, PDB", f"MODEL\n{''.join(ATOMS)}ENDMDL\n" * 25000 * scale
    entities = "".join(f"{i} UNP P{i}\n" for i in range(250000 * scale))
    references = "loop_ _struct_ref.entity_id _struct_ref.db_name _struct_ref.pdbx_db_accession\n"
    yield f"a header of {250000 * scale:,} entities", references + entities + LOOP + rows("A", 1, 10)


def print_cost(case: str, program: Path, folder: str) -> None:
    command = [sys.executable, "-c", MEASURE, str(program), "inspect", "-t", "16", folder]
    print(f"| {case} | {subprocess.check_output(command, text=True).strip()} |", flush=True)


def print_files(case: str, program: Path, files: Files) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        print_cost(case, program, folder)


def print_directory(count: int, program: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for i in range(count):
            original = Path(folder, f"{i - i % 10000}.pdb")
            if i % 10000:
                os.link(original, f"{folder}/{i}.pdb")
            else:
                original.write_bytes(PDB)
        for name in "abcd":
            os.symlink(".", f"{folder}/{name}")
        print_cost(f"{count:,} files and 4 links to their directory", program, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["bombs", "large"])
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/meros")
    arguments = parser.parse_args()
    print("| input | exit status | chains read | CPU s | peak MB |\n| --- | --- | --- | --- | --- |")
    if arguments.table == "bombs":
        for case, files in bombs():
            print_files(case, arguments.program, {**files, "z.pdb": PDB})
        return
    for scale in (1, 4):
        for case, text in large_files(scale):
            print_files(case, arguments.program, {"x": text.encode()})
        print_directory(125000 * scale, arguments.program)


if __name__ == "__main__":
    main()
