"""How deep a caller's JSON may be. What is stored must be shallow enough for every later reader of it."""

from stolp_core.errors import refusal

MAX_NESTING = 32
TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep, which is the limit."


def check_nesting(document: object) -> None:
    """Refuse a decoded document that is too deep."""
    level = [document]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise refusal(TOO_DEEP)
