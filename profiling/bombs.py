"""Small files that expand to 20 GB, made from one block many times over."""

import bz2
import gzip
import lzma
import struct
import tarfile
import zlib
from collections.abc import Callable

MEBIBYTE = 1 << 20
SIZE = 20 << 30


def deflated(block: bytes, size: int) -> bytes:
    """One raw deflate stream."""
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH)) * (size // len(block)) + packer.flush()


def one_gzip_member(block: bytes, size: int = SIZE) -> bytes:
    """Its checksum is wrong, but no reader should get so far."""
    return gzip.compress(b"")[:10] + deflated(block, size) + struct.pack("<II", 0, size % (1 << 32))


def repeated(compress: Callable[[bytes], bytes], block: bytes, size: int = SIZE) -> bytes:
    return compress(block) * (size // len(block))


def zstd_run(block: bytes) -> bytes:
    """A frame as long as the block, of its first byte, in RFC 8878's run-length blocks."""
    runs = len(block) >> 17
    run, last = (((1 << 20) | 2 | is_last).to_bytes(3, "little") + block[:1] for is_last in (0, 1))
    return b"\x28\xb5\x2f\xfd\x00\x38" + run * (runs - 1) + last


def tar_header(name: str, size: int) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = size
    return info.tobuf(tarfile.GNU_FORMAT)


def zip_without_directory(name: str, block: bytes, size: int = SIZE) -> bytes:
    """As a download of a zip that was made on the fly breaks off: nothing tells the member's size."""
    header = struct.pack("<4s5H3I2H", b"PK\3\4", 20, 8, 8, 0, 0, 0, 0, 0, len(name), 0)
    return header + name.encode() + deflated(block, size)


COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gz": gzip.compress,
    "zst": zstd_run,
    "xz": lambda block: lzma.compress(block, preset=0),
    "bz2": bz2.compress,
}
