"""A user's program over the package `stolp_client`, made from openapi.yaml: URL KEY TABLE RECORD"""

import importlib
import json
import pkgutil
import sys
import time
from pathlib import Path

import stolp_client
from stolp_client import models
from stolp_client.api.datasets import upload_dataset
from stolp_client.api.jobs import get_job
from stolp_client.api.predictions import predict
from stolp_client.api.training import train_pillars
from stolp_client.types import File

for module in pkgutil.walk_packages(stolp_client.__path__, "stolp_client."):
    importlib.import_module(module.name)

url, key, table, record = sys.argv[1:]
with stolp_client.AuthenticatedClient(url, key, httpx_args={"trust_env": False}) as client:
    dataset = upload_dataset.sync(client=client, body=File(Path(table).read_bytes()))
    request = models.PillarsRequest(dataset=dataset.id, target="defaulted", id_column="application")
    job = train_pillars.sync("loans", client=client, body=request)
    while job.status in ("queued", "running"):
        time.sleep(0.05)
        job = get_job.sync(job.id, client=client)
    records = models.Records.from_dict({"records": [json.loads(record)]})
    answer = predict.sync("loans", client=client, body=records, version=str(job.version), explain=True)
    print(json.dumps(answer.to_dict()["predictions"]))
