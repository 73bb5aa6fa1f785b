"""The other servers. Each has two workers, a logistic regression, and no keys, log or telemetry."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import environments
from benchmarks.serving.load import HOST, Route
from benchmarks.serving.processes import Running
from tests.service.running import free_port

APPS = Path(__file__).with_name("apps")
MODEL_SERVERS = ("MLflow", "MLServer", "BentoML")
VALIDATED = "FastAPI + onnxruntime, pydantic"
BARE = "FastAPI + onnxruntime, no validation"
SETTINGS = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "BENTOML_DO_NOT_TRACK": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",  # two workers on two cores lose by more threads
}


class Peer:
    """A server in a virtual environment of its own, with its model stored in `folder`."""

    name: str
    python = "3.15"
    requirements: tuple[str, ...]
    command: str

    def __init__(self, folder, table):
        self.folder = shutil.copytree(APPS, folder / self.name)
        self._programs = environments.install(self.name, self.python, *self.requirements)
        self._environment = os.environ | SETTINGS
        self._environment["PATH"] = f"{self._programs}{os.pathsep}{os.environ['PATH']}"
        self._environment["BENTOML_HOME"] = str(self.folder / "home")
        build = [self._programs / "python", "build.py", self.name, table]
        subprocess.run(build, cwd=self.folder, env=self._environment, check=True, stdout=sys.stderr)
        self.routes = self.describe(json.loads((self.folder / "expected.json").read_text()))

    def start(self):
        port = free_port()
        return Running(self.arguments(port), self.folder, self._environment, port)

    def arguments(self, port):
        return [*self.command.split(), "--host", HOST, "--port", str(port)]

    def scoring_processes(self, running):
        return running.processes()


class MLflow(Peer):
    name = "mlflow"
    requirements = ("mlflow==3.19.*",)
    command = "mlflow models serve --model-uri model --env-manager local --workers 2"

    def describe(self, expected):
        def write(frame):
            return {"dataframe_split": frame.to_dict("split", index=False)}

        return [Route("MLflow", "/invocations", expected, write)]


class MLServer(Peer):
    name = "mlserver"
    python = "3.12"
    requirements = ("mlserver==1.7.*", "mlserver-sklearn==1.7.*", "uvloop==0.21.*")

    def arguments(self, port):
        server = {"host": HOST, "http_port": port, "grpc_port": free_port(), "parallel_workers": 2}
        server |= {"debug": False, "metrics_endpoint": None}
        model = {"name": "credit", "implementation": "mlserver_sklearn.SKLearnModel"}
        (self.folder / "settings.json").write_text(json.dumps(server))
        (self.folder / "model-settings.json").write_text(json.dumps(model))
        return ["mlserver", "start", "."]

    def describe(self, expected):
        def tensor(name, column):
            kind = {"datatype": "BYTES", "parameters": {"content_type": "str"}}
            kind = {"datatype": "INT64"} if column.dtype.kind == "i" else kind
            return {"name": name, "shape": [len(column)], "data": column.tolist(), **kind}

        def write(frame):
            inputs = [tensor(name, column) for name, column in frame.items()]
            outputs = [{"name": "predict_proba"}]
            return {"parameters": {"content_type": "pd"}, "inputs": inputs, "outputs": outputs}

        def read(answer):
            return answer["outputs"][0]["data"][1::2]

        return [Route("MLServer", "/v2/models/credit/infer", expected, write, read)]


class BentoML(Peer):
    name = "bentoml"
    requirements = ("bentoml==1.4.*",)
    command = "bentoml serve bento:Credit"

    def describe(self, expected):
        return [Route("BentoML", "/predict", expected)]


class FastAPI(Peer):
    name = "fastapi"
    python = "3.14"
    requirements = ("fastapi", "uvicorn[standard]", "onnxruntime", "orjson", "skl2onnx")
    command = "uvicorn by_hand:app --workers 2 --no-access-log"

    def describe(self, expected):
        return [Route(VALIDATED, "/validated", expected), Route(BARE, "/bare", expected)]


PEERS = {peer.name: peer for peer in (MLflow, MLServer, BentoML, FastAPI)}
