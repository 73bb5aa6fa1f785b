import pytest

from stolp_core import archive, artifact
from stolp_core.errors import InputError
from tests.core.tables import fit, loans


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


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match="Upgrade"):
        artifact.load(archive.pack("model", artifact.MODEL_FORMAT + 1, {}))
