"""Compressed files, expanded no further than the limits allow."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from reportgen.data import limits
from reportgen.data.files.request import ReadRequest
from reportgen.errors import listing

ZIP = b"PK\x03\x04"
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_BLOCK = 2**22
_CODECS: dict[bytes, tuple[str, Callable[[io.BytesIO], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7zXZ\x00": ("xz", lzma.open),
    b"\x28\xb5\x2f\xfd": ("zstd", lambda packed: pa.input_stream(packed, compression="zstd")),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.open) for level in range(1, 10)},
}


def unpacked(content: bytes, request: ReadRequest) -> tuple[bytes, list[str]]:
    """The content without its compression, if it has any, and a note of what that was."""
    try:
        if content.startswith(ZIP) and not is_workbook(content):
            member = _only_member(zipfile.ZipFile(io.BytesIO(content)).namelist(), request)
            expanded = _expanded(content, partial(_open_member, member), request)
            return expanded, [f'"{member}" in a zip archive']
        for magic, (codec, opener) in _CODECS.items():
            if content.startswith(magic):
                return _untarred(_expanded(content, opener, request), request), [f"compressed with {codec}"]
        return _untarred(content, request), []
    except (*DAMAGE, tarfile.TarError) as error:
        hint = "copy or download it again, or unpack it and name the table inside"
        raise request.error(f"the compressed file cannot be unpacked: {error}", hint) from None


def is_workbook(content: bytes) -> bool:
    if not content.startswith(ZIP):
        return content.startswith(b"\xd0\xcf\x11\xe0")
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    return any(name.startswith("xl/") or name == "content.xml" for name in names)


def check_expansion(expanded: int, packed: int, most: int, request: ReadRequest, hint: str) -> None:
    if expanded > most:
        raise request.error(f"the file expands to more than {most // 2**20:,} MB, the limit", hint)
    if expanded > max(limits.FREE_EXPANDED_BYTES, limits.MOST_EXPANSION * packed):
        raise request.error(
            f"the file expands to more than {limits.MOST_EXPANSION} times its size, the limit", hint
        )


def _expanded(content: bytes, opener: Callable[[io.BytesIO], Any], request: ReadRequest) -> bytes:
    """Decompress twice, first only to measure, so that rejecting a file takes no memory."""
    packed, size = io.BytesIO(content), 0
    stream = opener(packed)
    while block := stream.read(_BLOCK):
        size += len(block)
        hint = "unpack it yourself and name the unpacked file"
        check_expansion(size, packed.tell(), limits.MOST_EXPANDED_BYTES, request, hint)
    return bytes(opener(io.BytesIO(content)).read(size))


def _open_member(member: str, packed: io.BytesIO) -> IO[bytes]:
    return zipfile.ZipFile(packed).open(member)


def _untarred(content: bytes, request: ReadRequest) -> bytes:
    if content[257:263] not in (b"ustar\0", b"ustar ") or b"\0" not in content[:257]:
        return content
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        files = {info.name: info for info in archive if info.isfile()}
        member = files[_only_member(list(files), request)]
    return content[member.offset_data : member.offset_data + member.size]


def _only_member(names: list[str], request: ReadRequest) -> str:
    files = [
        name for name in names if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if len(files) != 1:
        held = f"{len(files)} files: {listing(files)}" if files else "no file"
        raise request.error(f"the archive holds {held}", "unpack it and name the one table to read")
    return files[0]
