"""How many rows one request may score.

A limit on its bytes is not enough: a row of two bytes can be answered with a hundred probabilities.
"""

from stolp_core.errors import refusal
from stolp_core.model import Model

MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000  # rows x features
MAX_PROBABILITIES = 5_000_000  # rows x classes
MAX_EXPLAINED_ROWS = 10_000
MAX_CONTRIBUTIONS = 2_000_000  # explained rows x features
ALWAYS_TAKEN = 100  # rows that no version refuses, which need no check


def check(model: Model, rows: int, *, explain: bool = False) -> None:
    """Refuse too many rows, and say how many this version takes."""
    features, classes = len(model.columns), max(len(model.classes), 1)
    most = min(MAX_ROWS, MAX_CELLS // features, MAX_PROBABILITIES // classes)
    if explain:
        most = min(most, MAX_EXPLAINED_ROWS, MAX_CONTRIBUTIONS // features)
    if rows > most:
        raise refusal(
            f"This version {'explains' if explain else 'scores'} at most {most:,} rows in one request. "
            "Send fewer, or score a data set as a job.",
            "explain" if explain else None,
        )
