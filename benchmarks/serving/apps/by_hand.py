"""What one would write for speed: FastAPI and onnxruntime, with pydantic and with no validation."""

from pathlib import Path

import numpy as np
import onnxruntime
import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, create_model

COLUMNS = orjson.loads(Path("columns.json").read_bytes())  # the numbers, then "category=level"
NUMBERS = [name for name in COLUMNS if "=" not in name]
LEVELS = {}
for place, column in enumerate(COLUMNS[len(NUMBERS) :], len(NUMBERS)):
    category, level = column.split("=")
    LEVELS.setdefault(category, {})[level] = place

Applicant = create_model("Applicant", **dict.fromkeys(NUMBERS, float), **dict.fromkeys(LEVELS, str))


class Applicants(BaseModel):
    records: list[Applicant]


class Predictions(BaseModel):
    predictions: list[list[float]]


options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # each worker has one core
session = onnxruntime.InferenceSession("model.onnx", options, providers=["CPUExecutionProvider"])
app = FastAPI()


def score(records):
    matrix = np.zeros((len(records), len(COLUMNS)), np.float32)
    matrix[:, : len(NUMBERS)] = [[record[name] for name in NUMBERS] for record in records]
    ones = [[places[record[name]] for name, places in LEVELS.items()] for record in records]
    matrix[np.arange(len(records))[:, None], ones] = 1
    return session.run(["probabilities"], {"X": matrix})[0]


@app.post("/validated")
async def validated(body: Applicants) -> Predictions:
    return Predictions(predictions=score([vars(record) for record in body.records]).tolist())


@app.post("/bare")
async def bare(request: Request):
    answer = {"predictions": score(orjson.loads(await request.body())["records"])}
    return Response(orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")
