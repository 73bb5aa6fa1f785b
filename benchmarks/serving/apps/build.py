"""Fit the peers' logistic regression and store it for one of them: python build.py ENVIRONMENT TABLE

It runs in that peer's environment, in the folder that the peer will serve from.
"""

import json
import sys
from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

environment, table = sys.argv[1:]
features = pd.read_csv(table)
labels = features.pop("label")
numbers = list(features.select_dtypes("number"))
categories = [name for name in features if name not in numbers]

if environment == "fastapi":
    from skl2onnx import to_onnx

    # The app fills the one-hot matrix itself, which spares the graph several nodes for each column.
    matrix = pd.get_dummies(features, prefix_sep="=").astype("float32")
    features = matrix.to_numpy()
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(features, labels)
    Path("model.onnx").write_bytes(
        to_onnx(model, features[:1], options={"zipmap": False}).SerializeToString()
    )
    Path("columns.json").write_text(json.dumps(list(matrix)))
else:
    encoder = make_column_transformer(
        (StandardScaler(), numbers), (OneHotEncoder(handle_unknown="ignore"), categories)
    )
    model = make_pipeline(encoder, LogisticRegression(max_iter=1000)).fit(features, labels)
    if environment == "mlflow":
        import mlflow.sklearn

        mlflow.sklearn.save_model(
            model,
            "model",
            pyfunc_predict_fn="predict_proba",
            serialization_format="cloudpickle",
            pip_requirements=[],
        )
    else:
        joblib.dump(model, "model.joblib")

Path("expected.json").write_text(json.dumps(model.predict_proba(features)[:, 1].tolist()))
