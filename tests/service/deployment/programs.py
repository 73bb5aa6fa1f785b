"""The system's programs, and the commands that the deployment page gives for them."""

import os
import re
import shutil
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs" / "deployment.md"
_DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
PATH = os.pathsep.join([*map(str, _DEBIAN), os.environ["PATH"], "/usr/sbin"])


def program(name):
    return shutil.which(name, path=PATH) or pytest.skip(f"This test needs `{name}`.")


def documented(words):
    """The page's one block of code that holds these words."""
    (block,) = [one for one in re.findall(r"```\w+\n(.*?)```", PAGE.read_text(), re.DOTALL) if words in one]
    return block
