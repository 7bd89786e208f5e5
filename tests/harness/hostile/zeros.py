"""Gigabytes of zeros, compressed in no time because one mebibyte's output is repeated."""

import gzip
import struct
import tarfile
import zlib

MIB = 1 << 20


def deflated_zeros(mebibytes: int) -> bytes:
    deflate = zlib.compressobj(9, wbits=-15)
    block = deflate.compress(bytes(MIB)) + deflate.flush(zlib.Z_FULL_FLUSH)
    return block * mebibytes + deflate.flush()


def tar_gz_of_zeros(files: int, mebibytes: int, kind: bytes = tarfile.REGTYPE) -> bytes:
    content = gzip.compress(bytes(MIB)) * mebibytes
    packed = []
    for number in range(files):
        member = tarfile.TarInfo(str(number))
        member.size, member.type = mebibytes * MIB, kind
        packed += [gzip.compress(member.tobuf(tarfile.GNU_FORMAT)), content]
    return b"".join(packed)


def zip_of_zeros(files: int, mebibytes: int, claimed_bytes: int, overlap: bool = False) -> bytes:
    """With `overlap`, the directory points at the first file's bytes for every name."""
    content, checksum = deflated_zeros(mebibytes), 0
    for _ in range(mebibytes):
        checksum = zlib.crc32(bytes(MIB), checksum)
    body = directory = b""
    for number in range(files):
        name = str(number).encode()
        sizes = (checksum, len(content), claimed_bytes, len(name))
        fields = struct.pack("<5H3I2H", 20, 0, 8, 0, 33, *sizes, 0)
        place = struct.pack("<3H2I", 0, 0, 0, 0, 0 if overlap else len(body))
        directory += b"PK\1\2\x14\3" + fields + place + name
        if not (overlap and body):
            body += b"PK\3\4" + fields + name + content
    end = struct.pack("<4H2IH", 0, 0, files, files, len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end
