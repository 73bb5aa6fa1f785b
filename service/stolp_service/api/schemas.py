"""Fields and schemas that several resources share."""

from typing import Any

from marshmallow import Schema, fields, validate

MAX_INTEGER = 2**31 - 1  # what an integer column holds on every database
MAX_DESCRIPTION = 10_000


def text(longest: int, shortest: int = 0, **options: Any) -> fields.String:
    """A string that every database can store."""
    storable = validate.ContainsNoneOf("\0", error="Must not contain the NUL character.")
    return fields.String(validate=[validate.Length(shortest, longest), storable], **options)


def about(description: str) -> dict[str, Any]:
    """A field's `metadata`, for the API description."""
    return {"description": description}


class AsStored(fields.List[Any]):
    """A list that is stored as it is shown. A page can hold a million items, too many to dump one by one."""

    def _serialize(self, value: Any, *_: Any, **__: Any) -> Any:
        return value


class Paging(Schema):
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))
    offset = fields.Integer(load_default=0, validate=validate.Range(0, MAX_INTEGER))


def list_of(item: type[Schema]) -> type[Schema]:
    """The schema of a `Listing` of these items."""
    declared: dict[str, Any] = {
        "items": fields.List(fields.Nested(item), required=True),
        "total": fields.Integer(required=True, metadata=about("The length of the whole list.")),
    }
    return Schema.from_dict(declared, name=f"{item.__name__.removesuffix('Schema')}List")
