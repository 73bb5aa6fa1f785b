"""Model files as a hand would edit them: one field changed, and the checksum made good.

`python -m tests.core.damage FILE...` tries every such change, or with `--sample N` a seeded few. Run it with
`NUMBA_DISABLE_JIT=1`, or with `NUMBA_BOUNDSCHECK=1` and a `NUMBA_CACHE_DIR` of its own, so that a read out of
bounds is an error.
"""

import argparse
import dataclasses
import faulthandler
import json
import random
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from stolp_core import archive, artifact, kernels
from stolp_core.cells import LARGEST_NUMBER
from stolp_core.credit.points import PointsScale
from stolp_core.credit.policy import Policy
from stolp_core.credit.reasons import evidence, explain
from stolp_core.errors import InputError
from stolp_core.methods.protocol import Page
from stolp_core.validation.cutoffs import restate

ABSENT = object()
NESTED = msgspec.Raw(b"[" * 500 + b"]" * 500)
STRANGERS = (ABSENT, None, "x", -1, True, [], {}, NESTED)
WORDS = ("", "1e999", "nan", "category", "number", "date", "linear", "indicator", "published", "euclidean")
NUMBERS = (0, 1, 2, 0.5, 10**9, 2**63 - 1, 10**30, 1e-320, 1e60, 1.7e308, -1.7e308)
INDICES = (-(2**63), -4, -3, -2, -1, 0, 1, 2, 10**9, 2**63 - 1)
FLOATS = (np.nan, np.inf, -np.inf, 0.0, -1.0, -5.0, 0.5, 5e-324, 1e17, 1e40, 1e99, 1e200, 1.7e308, -1.7e308)
PATIENCE = 60  # seconds for one file, after which it counts as hung


def fields_of(value):
    """A model as dicts, lists and arrays."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {name: fields_of(part) for name, part in value.items()}
    return list(map(fields_of, value)) if isinstance(value, list | tuple) else value


def changed_arrays(array):
    yield from (array[:-1], array[:0], array[..., :-1], array[..., :0], array[None], array.T, array[::-1])
    yield from (np.concatenate([array, array[-1:]]), np.concatenate([array, array[..., -1:]], axis=-1))
    with np.errstate(all="ignore"):
        others = [array.astype(dtype) for dtype in (np.float32, np.float64, np.int64, np.uint8)]
    yield from others
    yield from ({"shape": array.shape, "offset": offset} for offset in (-8, 0, 3, 10**12))
    for sizes in ((2**62, 0), (0, 2**40), (2**62, 2**62), (-1, -1)):
        yield {"shape": sizes[: array.ndim], "offset": 0}
    if array.dtype == bool:
        yield from (~array, np.full(array.shape, 7, np.uint8))
    elif array.size:
        for number in (*INDICES, array.max() + 1) if array.dtype.kind == "i" else FLOATS:
            for place in (0, array.size // 2, -1, slice(None)):
                changed = array.copy()
                changed.flat[place] = number
                yield changed


def changes(value, path=()):
    """Each place in the value, with each thing to put there. Of a long list, the ends stand for all."""
    others = [*STRANGERS]
    if isinstance(value, np.ndarray):
        others += changed_arrays(value)
    elif isinstance(value, dict):
        others.append(value | {"unknown": NESTED})
        for name, part in value.items():
            yield from changes(part, (*path, name))
    elif isinstance(value, list):
        others += [value[1:], value + value[-1:], value[::-1], value[:1] * len(value), [*value, 1.5]]
        for place in range(len(value)) if len(value) <= 8 else (0, len(value) - 1):
            yield from changes(value[place], (*path, place))
    else:
        others += WORDS if isinstance(value, str) else NUMBERS
    if path:
        yield from ((path, other) for other in others)


def replaced(value, path, other):
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], other) if path[1:] else other
    if copy[path[0]] is ABSENT:
        del copy[path[0]]
    return copy


def probes(column):
    """A blank, an ordinary value and two extreme ones."""
    if column.type == "category":
        return None, "new", min(column.levels, default=None), max(column.levels, default=None)
    if column.type == "date":
        return None, "2024-01-31", "9999-12-31", "0001-01-01"
    return None, 1.5, LARGEST_NUMBER, -LARGEST_NUMBER


def use(model, lineage):
    """Do all that the service does with a model."""
    records = [{column.name: probes(column)[row] for column in model.columns.all} for row in range(4)]
    cells = model.columns.encode_records(records)
    if model.reader:
        model.reader.of_json(msgspec.json.encode({"records": records}))
    predictions = model.predict(cells)
    told = [
        lineage,
        model.describe(),
        [part.tolist() for part in predictions[1:] if part is not None],
        msgspec.to_builtins(explain(model, cells, Policy(approve_at=1000))),
        [evidence(model, cells, confidential) for confidential in (False, True)],
        model.structure(Page(limit=1000)),
        model.drift.compare(model.drift.count(cells, predictions)),
        model.report.metrics and restate(model.report.metrics, PointsScale(pdo=40)),
        model.report.baseline and model.report.baseline.probabilities(model.columns, cells).tolist(),
    ]
    for row in getattr(model.fitted, "rows", np.zeros(1, int))[[0, -1]].tolist():
        with suppress(InputError):
            told.append(model.structure(Page(row=row + 1)))
    assert "[" * 50 not in json.dumps(told, allow_nan=False), "nested too deeply"
    msgspec.json.encode(told)
    artifact.dump(model, lineage)


def try_changes(file, sample=None):
    """Count the changes that were refused, harmless or failed. The last are printed too."""
    model, lineage = artifact.load(file.read_bytes())
    use(model, lineage)
    whole, counts = fields_of({"model": model, "lineage": lineage}), Counter()
    every = list(changes(whole))
    for path, other in random.Random(0).sample(every, sample) if sample else every:
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        data = archive.pack("model", artifact.MODEL_FORMAT, replaced(whole, path, other))
        try:
            try:
                loaded = artifact.load(data)
            except InputError:
                counts["refused"] += 1
                continue
            use(*loaded)
            counts["harmless"] += 1
        except Exception as error:
            counts["failed"] += 1
            print(
                file.stem,
                ".".join(map(str, path)),
                f"{error!r:.90}",
                " ".join(f"{other!r:.60}".split()),
                sep=" | ",
            )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, help="changes to try in each file")
    arguments = parser.parse_args()
    kernels.load(kernels.SCORING)
    warnings.simplefilter("ignore", RuntimeWarning)  # uncompiled kernels report overflows that they handle
    counts = sum((try_changes(file, arguments.sample) for file in arguments.files), Counter())
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
