import dataclasses
import io
import json
import os
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from stolp_core import archive, artifact
from stolp_core.errors import InputError
from stolp_core.methods import METHODS
from tests.core.damage import fields_of, replaced
from tests.core.tables import fit, loans, table

ROWS = 150


def models_of_every_kind():
    """Each method and variant, three classes and a clustering, on columns of every type."""
    days = (np.datetime64("2024-01-01") + np.arange(ROWS) % 90).astype(str)
    series = loans(ROWS, opened=days, branch=np.arange(ROWS) % 3, sex=["f", "m"] * (ROWS // 2)).series
    series["opened"] = dataclasses.replace(series["opened"], kind="date")
    roles = {"special_values": {"score": (-9, -7)}, "categorical": ("branch",), "protected": ("sex",)}
    roles["features"] = ("income", "home", "score", "opened", "branch")
    for method in METHODS:
        for variant in ("robust", "published"):
            yield f"{method}-{variant}", fit(table(**series), method, {"variant": variant}, **roles)
    yield "classes", fit(table(**series), "hyperplanes", target="home", features=("income", "debt"))
    del series["y"]
    yield "clustering", fit(table(**series), **roles)


@pytest.fixture(scope="module")
def file():
    return artifact.dump(fit(loans(100)), {"author": "risk-team"})


def test_a_loaded_model_is_stored_as_the_same_bytes(file):
    assert artifact.dump(*artifact.load(file)) == file


def test_a_cut_changed_or_foreign_file_is_refused(file):
    changed = [
        file[:place] + bytes([file[place] ^ 1]) + file[place + 1 :] for place in (100, 400, len(file) // 2)
    ]
    for data in (b"", b"{}", file[:-40], archive.pack("other", 1, {}), *changed):
        with pytest.raises(InputError, match="damaged"):
            artifact.load(data)


def test_a_changed_byte_in_the_zip_headers_is_refused_or_changes_nothing(file):
    for place in (*range(200), *range(len(file) - 200, len(file))):
        for byte in (0, 0x63, 0xFF):
            with suppress(InputError):
                assert artifact.dump(*artifact.load(file[:place] + bytes([byte]) + file[place + 1 :])) == file


def test_a_compressed_file_is_refused_as_it_could_unpack_to_any_size(file):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(file)) as source,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    with pytest.raises(InputError, match="damaged"):
        artifact.load(packed.getvalue())


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match="Upgrade"):
        artifact.load(archive.pack("model", artifact.MODEL_FORMAT + 1, {}))


@pytest.mark.parametrize(
    ("path", "value", "part"),
    [
        (("lineage", "author"), json.loads("[" * 40 + "]" * 40), "lineage"),
        (("model", "params", "unknown"), 1, "parameters"),
        (("model", "target", "classes"), [1, 1], "classes"),
        (("model", "calibration", "slope"), 1e308, "calibration"),
        (("model", "scale", "columns", "all", 0, "name"), "home", "columns"),
        (("model", "scale", "columns", "all", 1, "coded"), True, "columns"),
        (("model", "scale", "curves", 0, "slope"), 1e308, "scale"),
        (("model", "fitted", "unit"), 1e308, "distances"),
        (("model", "report", "metrics", "cutoffs", 0, "max_probability"), 2, "metrics"),
        (("model", "report", "metrics", "bands"), None, "metrics"),
        (("model", "report", "selection", "tried"), [{}], "candidates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edited_file_is_refused_with_the_part_at_fault(file, path, value, part):
    model, lineage = artifact.load(file)
    content = replaced(fields_of({"model": model, "lineage": lineage}), path, value)
    with pytest.raises(InputError, match=f"damaged: its {part}"):
        artifact.load(archive.pack("model", artifact.MODEL_FORMAT, content))


@pytest.mark.slow
def test_any_edit_is_refused_or_harmless_with_bounds_checked(tmp_path):
    for name, model in models_of_every_kind():
        (tmp_path / name).write_bytes(artifact.dump(model, {"request": {"seed": 0}}))
    run = subprocess.run(
        [sys.executable, "-m", "tests.core.damage", "--sample", "40", *sorted(tmp_path.iterdir())],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    *failures, counts = run.stdout.splitlines()
    assert not failures
    assert json.loads(counts).keys() == {"refused", "harmless"}
