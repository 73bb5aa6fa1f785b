"""Scoring a logged request again, with the version and the policy of that day."""

import msgspec

from stolp_service import answers, policies
from stolp_service.database import Database
from stolp_service.decisions import search
from stolp_service.decisions.entries import cells_of
from stolp_service.model_cache import ModelCache
from stolp_service.schema import Json


def replay(database: Database, models: ModelCache, request_id: str) -> Json:
    """The new predictions, and each field in which they differ from the logged ones. Nothing is stored."""
    entry = search.get(database, request_id)
    model = search.model_of(database, models, entry)
    again = answers.answer(
        model,
        cells_of(model, [entry]),
        [brief.id for brief in entry.briefs()] if model.id_column else None,
        policies.numbered(database, entry.model, entry.policy),
        explain=entry.explained,
        confidential=entry.confidential,
    )
    predictions = msgspec.json.decode(msgspec.json.encode(again))
    differences = [
        {"row": row, "field": field, "logged": logged.get(field), "replayed": replayed.get(field)}
        for row, (logged, replayed) in enumerate(zip(entry.predictions(), predictions, strict=True), 1)
        for field in logged | replayed
        if logged.get(field) != replayed.get(field)
    ]
    return {
        "identical": not differences,
        "request_id": entry.request_id,
        "model": entry.model,
        "version": entry.version,
        "policy": entry.policy,
        "predictions": predictions,
        "differences": differences,
    }
