"""The made-up loans that illustrate the API description."""

import hashlib

TRAINING_CSV = """\
application,income,home,debt,default
A-1,1200.5,rent,900,1
A-2,3400,own,,0
A-3,2800,own,150,0
A-4,950,rent,700,1
"""
DATASET = {
    "id": "6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81",
    "rows": 4,
    "sha256": hashlib.sha256(TRAINING_CSV.encode()).hexdigest(),
    "columns": [
        {"name": "application", "type": "category", "missing": 0, "distinct": 4},
        {"name": "income", "type": "number", "missing": 0, "distinct": 4},
        {"name": "home", "type": "category", "missing": 0, "distinct": 2},
        {"name": "debt", "type": "number", "missing": 1, "distinct": 3},
        {"name": "default", "type": "number", "missing": 0, "distinct": 2},
    ],
    "warnings": [],
    "author": "admin",
    "created_at": "2026-03-02T09:30:00+00:00",
}
STRUCTURE = {
    "total": 2,
    "pillars": [
        {
            "row": 3,
            "cluster": 1,
            "class": 0,
            "members": 2,
            "new_class": False,
            "values": {"income": 2800, "home": "own"},
        },
        {
            "row": 4,
            "cluster": 2,
            "class": 1,
            "members": 2,
            "new_class": False,
            "values": {"income": 950, "home": "rent"},
        },
    ],
}
POLICY = {
    "approve_at": 600,
    "decline_below": 560,
    "reasons": {"income": {"code": "R01", "text": "Income too low for the amount"}},
}
RECORDS = {"records": [{"application": "A-17", "income": 3100, "home": "own", "debt": None}]}
TENSORS = {
    "inputs": [
        {"name": "income", "datatype": "FP64", "shape": [1], "data": [3100]},
        {"name": "home", "datatype": "BYTES", "shape": [1], "data": ["own"]},
        {"name": "debt", "datatype": "FP64", "shape": [1], "data": [None]},
    ]
}
SCORING_CSV = "application,income,home,debt\nA-17,3100,own,\n"
PREDICTIONS = {
    "model": "loans",
    "version": 3,
    "request_id": "0b9d5c1e7a2f4e68b3c1d9f0a7e54c22",
    "classes": [0, 1],
    "predictions": [
        {"id": "A-17", "label": 0, "probabilities": [0.93, 0.07], "probability": 0.07, "points": 562}
    ],
}
