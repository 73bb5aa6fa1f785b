"""Request bodies, each read within a limit."""

import io

from flask import request
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from stolp_core.errors import refusal

MEBIBYTE = 2**20
MAX_JSON_BYTES = 1 * MEBIBYTE
MAX_PREDICT_BYTES = 64 * MEBIBYTE
MAX_UPLOAD_BYTES = 1024 * MEBIBYTE
PIECE_BYTES = 2**16

CUT_SHORT = "The connection closed before the end of the body."

BINARY = {"schema": {"type": "string", "format": "binary"}}
BINARY_TABLES = {
    "application/vnd.apache.parquet": BINARY,
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": BINARY,
}
FORM = {"schema": {"type": "object", "properties": {"file": BINARY["schema"]}, "required": ["file"]}}


def read_body(limit: int) -> bytes:
    """The whole body, whatever its Content-Type."""
    # Werkzeug cuts a chunked body at its maximum without a word. The spare byte shows that it did.
    request.max_content_length = limit + 1
    stated, body = request.content_length or 0, io.BytesIO()  # `get_data` would hold it twice
    while max(stated, body.tell()) <= limit:
        if not body.write(request.stream.read(PIECE_BYTES)):
            if body.tell() < stated:
                raise ClientDisconnected(CUT_SHORT)
            return body.getvalue()
    raise RequestEntityTooLarge(f"The body is larger than this route's limit, {limit // MEBIBYTE} MiB.")


def read_file(limit: int) -> tuple[bytes, str | None]:
    """A file and its media type: the body itself, or the one file of a multipart form."""
    if request.mimetype != "multipart/form-data":
        return read_body(limit), request.mimetype or None
    request.max_content_length = limit
    files = [file for _, file in request.files.items(multi=True)]
    if len(files) != 1:
        raise refusal("A form must hold exactly one file, as in curl -F file=@loans.csv.", "file")
    return files[0].read(), files[0].mimetype or None
