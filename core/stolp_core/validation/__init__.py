"""How well a model does on rows that it has not seen: those held out at training, or any other table."""

from stolp_core.validation.cutoffs import restate
from stolp_core.validation.evaluation import evaluate, outcomes_of
from stolp_core.validation.figures import report

__all__ = ["evaluate", "outcomes_of", "report", "restate"]
