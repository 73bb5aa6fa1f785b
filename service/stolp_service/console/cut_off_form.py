"""The two inputs for cut-offs, which are tried on a version's card and set on a model's page."""

from collections.abc import Mapping
from dataclasses import replace

from stolp_core.credit.policy import Policy
from stolp_core.errors import InputError, refusal

LABELS = {"approve_at": "Approve from", "decline_below": "Decline below"}


def read(form: Mapping[str, str], policy: Policy) -> Policy:
    """The policy with the form's cut-offs in place of its own. A refusal names an input by its label."""
    try:
        return replace(
            policy, approve_at=_points(form, "approve_at"), decline_below=_points(form, "decline_below")
        )
    except InputError as error:
        fault = error.faults[0]
        message = fault.message.replace("`approve_at`", "the cut-off for approval")
        raise refusal(message, LABELS[str(fault.field)]) from None


def _points(form: Mapping[str, str], field: str) -> float | None:
    try:
        return float(text) if (text := form.get(field, "").strip()) else None
    except ValueError:
        raise refusal("Must be a number of points, or blank.", field) from None
