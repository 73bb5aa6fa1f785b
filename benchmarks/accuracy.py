"""Five-fold accuracy of Stolp's defaults and of the peers, on the same folds."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score

from benchmarks import cases, peers
from benchmarks.report import heading, row
from benchmarks.service import ROUTES, train_and_score, warm_server

PEERS = {
    "Logistic regression": peers.logistic,
    "optbinning scorecard": peers.scorecard,
    "LightGBM": peers.boosting,
    "EBM, 2 outer bags": peers.ebm,
}
SEEDS = (101, 102, 103)


def cross_validate(learner, case):
    """Mean AUC and Brier score, or accuracy alone for more than two classes."""
    scores = []
    for training, test in case.folds():
        probabilities = learner(training, test)
        if probabilities.shape[1] > 2:
            scores.append([(probabilities.argmax(axis=1) == test.labels).mean()])
        else:
            scores.append(
                [metric(test.labels, probabilities[:, 1]) for metric in (roc_auc_score, brier_score_loss)]
            )
    return np.mean(scores, axis=0)


def stolp_learners(server):
    def learner(route, training, test):
        return train_and_score(server, route, training, test)[1]

    return {f"Stolp `{route}`": partial(learner, route) for route in ROUTES}


def public_tables():
    with warm_server() as server:
        learners = PEERS | stolp_learners(server)
        heading(
            "AUC on two classes", "", *cases.CREDIT, "credit mean", "credit Brier", *cases.OTHER, "other mean"
        )
        for name, learner in learners.items():
            credit, other = (
                np.array([cross_validate(learner, cases.public(one)) for one in group])
                for group in (cases.CREDIT, cases.OTHER)
            )
            means = [f"**{group[:, 0].mean():.4f}**".replace("0.", ".") for group in (credit, other)]
            row(name, *credit[:, 0], means[0], f"{credit[:, 1].mean():.4f}"[1:], *other[:, 0], means[1])
        heading("Accuracy on several classes", "", *cases.MULTI_CLASS, "mean")
        for name, learner in learners.items():
            if learner not in (peers.scorecard, peers.ebm):
                scores = [cross_validate(learner, cases.public(one))[0] for one in cases.MULTI_CLASS]
                row(name, *scores, np.mean(scores))


def generated_tables():
    """Each kind of table is drawn with three seeds, and tested on 20,000 further rows."""

    def auc(learner, rows, seed, **recipe):
        case = cases.generated(rows + 20_000, seed=seed, **recipe)
        test = case.take(np.arange(rows, len(case.labels)))
        return roc_auc_score(test.labels, learner(case.take(np.arange(rows)), test)[:, 1])

    with warm_server() as server:
        references = {name: PEERS[name] for name in ("Logistic regression", "LightGBM")}
        heading("AUC on generated tables", "", *cases.GENERATED, "mean")
        for name, learner in (
            references | {"Sum of `evidence`": peers.evidence_sum} | stolp_learners(server)
        ).items():
            aucs = [
                np.mean([auc(learner, seed=seed, **recipe) for seed in SEEDS])
                for recipe in cases.GENERATED.values()
            ]
            row(name, *aucs, np.mean(aucs))


def reported_metrics():
    """What versions say of themselves, beside what the outer folds say of them, over the credit tables."""
    random = np.random.default_rng(0)
    real = [cases.public(name) for name in cases.CREDIT]
    shuffled = [replace(case, labels=random.permutation(case.labels)) for case in real]

    def means(route, tables):
        aucs = []
        for training, test in (fold for case in tables for fold in case.folds()):
            version, probabilities = train_and_score(server, route, training, test)
            aucs.append([version["metrics"]["auc"], roc_auc_score(test.labels, probabilities[:, 1])])
        return np.mean(aucs, axis=0)

    with warm_server() as server:
        heading("Reported AUC", "", "reported", "outer folds", "reported, labels shuffled")
        for route in ROUTES:
            row(f"`{route}`", *means(route, real), means(route, shuffled)[0])
