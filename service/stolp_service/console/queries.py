"""A form of filters, checked by the schema of the API's query."""

from flask import request
from marshmallow import EXCLUDE, Schema, ValidationError

from stolp_core.errors import Fault
from stolp_service.schema import Json


def read(schema: Schema) -> tuple[Json, list[Fault]]:
    """The filters that are filled in, or else their faults."""
    filled = {name: text.strip() for name, text in request.args.items() if text.strip()}
    try:
        return schema.load(filled, unknown=EXCLUDE), []
    except ValidationError as error:
        return {}, [Fault(causes[0], field) for field, causes in error.messages_dict.items()]
