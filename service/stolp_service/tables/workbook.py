"""An xlsx workbook: each sheet becomes CSV, and one of them is the table.

`workbook_text` runs in a process of its own, under caps on memory and time. Nothing in a zip of XML says what
parsing it will cost, and a parse of many seconds would keep the interpreter from scoring.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from stolp_core.errors import Fault, refusal
from stolp_core.sheets import Sheet
from stolp_service.tables import delimited

MAX_MEMORY_BYTES = 2 * 2**30
MAX_SECONDS = 600  # of processor time


def read(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The cells of the sheet that names most of the `wanted` columns; without any, of the largest sheet."""
    texts = _sheets(body)
    if not texts:
        raise refusal("The workbook has no visible sheet with values.")
    title = _naming(texts, wanted) if wanted else max(texts, key=lambda title: len(texts[title]))
    sheet = delimited.read(texts.pop(title), wanted, ",")
    if not texts:
        return sheet
    choice = Fault(f"The sheet '{title}' was read. Other sheets were left out: {_listed(list(texts))}.")
    return replace(sheet, warnings=[choice, *sheet.warnings])


def _sheets(body: bytes) -> dict[str, bytes]:
    caps = str(MAX_MEMORY_BYTES), str(MAX_SECONDS)
    done = subprocess.run(
        [sys.executable, "-P", "-m", "stolp_service.tables.workbook_text", *caps],
        input=body,
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffer would count against the cap
        check=False,
    )
    if done.returncode:
        raise refusal(
            f"The workbook could not be read in {MAX_MEMORY_BYTES >> 20:,} MiB of memory and {MAX_SECONDS} "
            "seconds, which are the limits. Save the table as CSV or Parquet."
        )
    answer: dict[str, bytes] | str = msgspec.msgpack.decode(done.stdout)
    if isinstance(answer, str):
        raise refusal(answer)
    return answer


def _naming(texts: dict[str, bytes], wanted: Sequence[str]) -> str:
    counts = {title: delimited.names_found(text, wanted) for title, text in texts.items()}
    most = max(counts.values())
    best = [title for title, count in counts.items() if count == most]
    if most and len(best) > 1:
        raise refusal(f"Several sheets have the columns: {_listed(best)}. Send one sheet at a time.")
    return best[0]


def _listed(titles: list[str], most: int = 10) -> str:
    more = f" and {len(titles) - most} more" if len(titles) > most else ""
    return ", ".join(f"'{title}'" for title in titles[:most]) + more
