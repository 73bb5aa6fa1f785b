"""The learners to beat. Each takes training and test rows, and gives probabilities by row and class."""

import pickle
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

import lightgbm
import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from scipy.special import softmax
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import environments
from benchmarks.service import as_csv
from stolp_core.methods import METHODS
from stolp_core.roles import Roles
from stolp_core.scales.survey import Survey
from stolp_core.task import prepare
from stolp_service.tables import read_table


def logistic(training, test):
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=2000))
    return model.fit(training.features, training.labels).predict_proba(test.features)


def scorecard(training, test):
    python = environments.install("optbinning", "3.14", "optbinning==1.*", "pyarrow") / "python"
    texts = _texts(training)
    seen, unseen = (case.features.astype(dict.fromkeys(texts, object)) for case in (training, test))
    with NamedTemporaryFile() as temporary:
        file = Path(temporary.name)
        file.write_bytes(pickle.dumps((seen, training.labels, unseen, texts)))
        subprocess.run([python, "-P", Path(__file__).with_name("scorecard.py"), file], check=True)
        return pickle.loads(file.read_bytes())


def boosting(training, test):
    as_categories = dict.fromkeys(_texts(training), "category")
    sampling = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.8}  # stronger than the defaults
    model = lightgbm.LGBMClassifier(n_estimators=300, learning_rate=0.03, n_jobs=1, verbose=-1, **sampling)
    model.fit(training.features.astype(as_categories), training.labels)
    return model.predict_proba(test.features.astype(as_categories))


def ebm(training, test):
    model = ExplainableBoostingClassifier(outer_bags=2, n_jobs=-1)
    return model.fit(training.features, training.labels).predict_proba(test.features)


def default_ebm_fit(training):
    """EBM's defaults, but on every core, where it would leave one idle."""
    ExplainableBoostingClassifier(n_jobs=-1).fit(training.features, training.labels)


def evidence_sum(training, test):
    """The plain sum of the `evidence` scale, which no method should fall behind. It only ranks."""
    method = METHODS["pillars"]
    rows = prepare(read_table(as_csv(training))[0], Roles(target="label"), method, method.params()).rows
    odds = (
        Survey(rows, 0).scale("evidence", False).apply(rows.columns.encode_table(read_table(as_csv(test))[0]))
    )
    return softmax(np.outer(odds.sum(axis=1), [0, 1]), axis=1)


def _texts(case):
    return list(case.features.select_dtypes(exclude="number"))
