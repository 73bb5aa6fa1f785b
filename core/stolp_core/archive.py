"""Dataclasses of arrays and JSON values as one file, with no pickle.

The file is an uncompressed zip. `content.json` holds the fields, with each array as its shape and its offset
in `arrays.bin`; `manifest.json` holds the kind of file, the format number and the SHA-256 of the other two.
An array's element type comes from the dataclass that is read, never from the file.
"""

import hashlib
import io
import math
import zipfile
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from stolp_core.arrays import layout
from stolp_core.errors import refusal

_MEMBERS = ("manifest.json", "content.json", "arrays.bin")


@dataclass(frozen=True)
class Manifest:
    kind: str
    format: int
    sha256: str


@dataclass(frozen=True)
class Place:
    shape: tuple[int, ...]
    offset: int


@dataclass(frozen=True)
class Archive:
    """An opened file whose checksum holds."""

    kind: str
    content: bytes
    arrays: bytes

    def read[Content](self, expected: type[Content]) -> Content:
        """The content as the expected dataclass; fields that it does not name are passed over."""
        unclaimed = len(self.arrays)

        def array(array_type: Any, fields: object) -> Any:
            nonlocal unclaimed
            dtype, dimensions = layout(array_type)
            place = msgspec.convert(fields, Place)
            unclaimed -= math.prod(place.shape) * dtype.itemsize
            if len(place.shape) != dimensions or min(place.shape) < 0 or unclaimed < 0:
                raise ValueError("an array has the wrong shape")
            stored = np.frombuffer(self.arrays, dtype.newbyteorder("<"), math.prod(place.shape), place.offset)
            return stored.astype(dtype).reshape(place.shape)

        try:
            return msgspec.json.decode(self.content, type=expected, dec_hook=array)
        except (ValueError, OverflowError, RecursionError) as error:
            raise refusal(f"The {self.kind} file is damaged: {error}.") from None


def pack(kind: str, format_number: int, content: object) -> bytes:
    """The same content always gives the same bytes."""
    arrays = io.BytesIO()

    def place(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        offset = arrays.tell()
        arrays.write(np.ascontiguousarray(value, value.dtype.newbyteorder("<")).reshape(-1).data)
        return Place(value.shape, offset)

    fields = msgspec.json.encode(content, enc_hook=place)
    manifest = Manifest(kind, format_number, _checksum(fields, arrays.getvalue()))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in zip(
            _MEMBERS, (msgspec.json.encode(manifest), fields, arrays.getvalue()), strict=True
        ):
            archive.writestr(zipfile.ZipInfo(name), data)
    return file.getvalue()


def unpack(kind: str, newest_format: int, data: bytes) -> Archive:
    """Open a file, refusing one that is of another kind, from a later release, or changed."""
    foreign = refusal(f"This is not a Stolp {kind} file, or it is damaged.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if len({member.header_offset for member in archive.filelist}) < len(archive.filelist):
                raise foreign  # zipfile would only warn of members that overlap so
            manifest = msgspec.json.decode(_member(archive, _MEMBERS[0]), type=Manifest)
            if manifest.kind == kind and manifest.format <= newest_format:
                content, arrays = (_member(archive, name) for name in _MEMBERS[1:])
    except zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, OverflowError:
        raise foreign from None
    if manifest.kind != kind:
        raise foreign
    if manifest.format > newest_format:
        raise refusal(
            f"This {kind} file has format {manifest.format}, and this release reads up to {newest_format}. "
            "Upgrade Stolp to open it."
        )
    if manifest.sha256 != _checksum(content, arrays):
        raise refusal(f"The {kind} file is damaged: its checksum does not match.")
    return Archive(kind, content, arrays)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError("compressed, so its size has no bound")
    return archive.read(name)


def _checksum(content: bytes, arrays: bytes) -> str:
    digest = hashlib.sha256(content)
    digest.update(arrays)
    return digest.hexdigest()
