"""Training: hold rows out, choose on the rest, measure on those held out, then fit on them all."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache

from threadpoolctl import ThreadpoolController

from stolp_core.leakage import leak_warnings
from stolp_core.methods.protocol import Json
from stolp_core.model import Model, Report, Trained
from stolp_core.parallel import spread
from stolp_core.rows import Rows
from stolp_core.scales.survey import Survey
from stolp_core.selection import Choice, choose
from stolp_core.selection.held_out import HeldOut
from stolp_core.task import Task
from stolp_core.validation import hold_out, measure

Progress = Callable[[float, str], None]

_thread_pools = cache(ThreadpoolController)


def train(task: Task, seed: int = 0, progress: Progress = lambda fraction, stage: None) -> Model:
    """The same task and seed give the same model, on any number of cores."""
    # Our own threads use the cores, and BLAS's would make sums depend on how many there are.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _train(task, seed, progress)


def _train(task: Task, seed: int, progress: Progress) -> Model:
    held, split = hold_out(task.rows, task.times, seed)
    known = task.rows if held is None else task.rows.take(~held)
    progress(0.05, "choosing")
    choice = choose(known, task.entries, seed, lambda rungs: progress(0.65 - 0.6 * 0.75**rungs, "choosing"))
    progress(0.65, "fitting")
    metrics: Json | None = None
    if held is None:
        model = _fit(task, task.rows, choice, seed)
    else:
        model, rehearsal = spread(lambda rows: _fit(task, rows, choice, seed), [task.rows, known])
        progress(0.95, "measuring")
        unseen = task.rows.take(held)
        metrics = {"split": split} | measure(rehearsal, unseen)
        fresh = HeldOut(
            rehearsal.fitted.judge(rehearsal.scale.apply(unseen.cells)).margins, unseen.labels, unseen.weights
        )
        choice = replace(choice, held=fresh if choice.held is None else choice.held + fresh)
        model = replace(model, calibration=choice.calibration(task.rows.classes))
    warnings = (
        *task.warnings,
        *_caveats(task, split, choice),
        *leak_warnings(task.rows, seed),
        *model.fitted.warnings(),
    )
    return replace(model, report=Report(len(task.rows), seed, metrics, choice.record, warnings))


def _fit(task: Task, rows: Rows, choice: Choice, seed: int) -> Model:
    method, params = choice.entry
    survey = Survey(rows, seed)
    scale = survey.scale(choice.scale, method.linear)
    return Trained(
        method=method.name,
        params=asdict(params),
        target=task.target,
        identity=task.identity,
        scale=scale,
        fitted=method.fit(survey.sample(scale), params, choice.setting, seed),
        calibration=choice.calibration(rows.classes),
        report=Report(len(rows), seed),
    )


def _caveats(task: Task, split: str, choice: Choice) -> list[str]:
    caveats = []
    if task.rows.classes and split == "none":
        caveats.append("There are too few labelled rows to hold some out, so there are no metrics.")
    if task.rows.classes > 1 and choice.held is None:
        caveats.append(
            "There are too few labelled rows to calibrate: the probabilities only rank the classes."
        )
    if task.times is not None and split == "stratified":
        caveats.append("The time column has no early period with every class, so the holdout is stratified.")
    return caveats
