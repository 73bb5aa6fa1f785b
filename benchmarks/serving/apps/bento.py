"""The BentoML service, without its access log and metrics."""

import bentoml
import joblib
import pandas as pd


@bentoml.service(workers=2, logging={"access": {"enabled": False}}, metrics={"enabled": False})
class Credit:
    def __init__(self):
        self.model = joblib.load("model.joblib")

    @bentoml.api
    def predict(self, records: list[dict]) -> dict:
        return {"predictions": self.model.predict_proba(pd.DataFrame(records)).tolist()}
