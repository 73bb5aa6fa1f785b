"""Training: hold rows out, choose on the rest, measure on those held out, then fit on them all."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from stolp_core.credit.baseline import fit_baseline
from stolp_core.credit.drift import Histogram, feature_histograms, freeze
from stolp_core.credit.forecast import forecast
from stolp_core.credit.references import references_of
from stolp_core.leakage import leak_warnings
from stolp_core.methods.protocol import Verdict
from stolp_core.model import Model, Trained
from stolp_core.parallel import spread
from stolp_core.report import Report
from stolp_core.rows import Rows
from stolp_core.scales.survey import Survey
from stolp_core.selection import Choice, choose
from stolp_core.selection.held_out import HeldOut
from stolp_core.task import Task
from stolp_core.validation.evaluation import measure
from stolp_core.validation.holdout import hold_out

LEAST_SAMPLE = 10_000
MOST_SAMPLE = 100_000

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
    if held is None:
        model = _fit(task, task.rows, choice, seed)
        features, sample = feature_histograms(_sample(task.rows, seed)), task.rows.thin(LEAST_SAMPLE, seed)
        model = replace(model, drift=freeze(features, model.predict(sample.cells), sample.weights))
    else:
        model, choice = _fit_and_measure(task, known, task.rows.take(held), choice, seed)
    progress(0.95, "checking")
    warnings = (
        *task.warnings,
        *_caveats(task, split, choice),
        *leak_warnings(task.rows, seed),
        *model.fitted.warnings(),
    )
    metrics = None if model.report.metrics is None else {"split": split} | model.report.metrics
    report = replace(model.report, metrics=metrics, warnings=warnings)
    return replace(model, report=report, references=references_of(model, task.rows))


def _fit_and_measure(
    task: Task, known: Rows, unseen: Rows, choice: Choice, seed: int
) -> tuple[Model, Choice]:
    """The model of all the rows, with the metrics of its *rehearsal*: the same fit on the `known` rows alone.

    The choice comes back with the unseen rows' margins added to those that calibrate.
    """

    def rehearse() -> tuple[Model, Report, Verdict, tuple[Histogram, ...]]:
        rehearsal = _fit(task, known, choice, seed)
        baseline = fit_baseline(_sample(known, seed), seed) if known.classes == 2 else None
        rehearsal = replace(rehearsal, report=replace(rehearsal.report, baseline=baseline))
        verdict = rehearsal.judge(unseen.cells)
        metrics = measure(rehearsal, unseen, rehearsal.answer(verdict), task.protected)
        report = replace(rehearsal.report, rows=len(task.rows), metrics=metrics)
        return rehearsal, report, verdict, feature_histograms(_sample(task.rows, seed))

    steps: list[Callable[[], Any]] = [lambda: _fit(task, task.rows, choice, seed), rehearse]
    model, (rehearsal, report, verdict, features) = spread(lambda step: step(), steps)
    fresh = HeldOut(verdict.margins, unseen.labels, unseen.weights)
    held = fresh if choice.held is None else choice.held + fresh
    model = replace(model, calibration=held.calibration(), report=report)
    if known.classes == 2:
        margins, weights = forecast(model, rehearsal, known, fresh, seed)
        drift = freeze(features, model.answer(Verdict(margins)), weights)
    else:  # a published method's own labels are known for the unseen rows only
        drift = freeze(features, model.answer(verdict), unseen.weights)
    return replace(model, drift=drift), replace(choice, held=held)


def _sample(rows: Rows, seed: int) -> Rows:
    """Enough rows for the baseline and the drift bins, and few enough to cost little beside a fit."""
    return rows.thin(min(max(len(rows) // 10, LEAST_SAMPLE), MOST_SAMPLE), seed)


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
        report=Report(
            len(rows),
            seed,
            selection=choice.record,
            weight_column=task.weight_column,
            protected=tuple(task.protected),
        ),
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
