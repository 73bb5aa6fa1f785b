"""Fields and schemas that several resources share."""

from typing import Any

from marshmallow import INCLUDE, Schema, fields, validate

from stolp_service.registry import MAX_NAME

MAX_INTEGER = 2**31 - 1  # what an integer column holds on every database
MAX_DESCRIPTION = 10_000
MAX_PAGE = 1000


def text(longest: int, shortest: int = 0, **options: Any) -> fields.String:
    """A string that every database can store."""
    storable = validate.Regexp(r"^[^\u0000]*$", error="Must not contain the NUL character.")
    return fields.String(validate=[validate.Length(shortest, longest), storable], **options)


def short_text(**options: Any) -> fields.String:
    """A short string that is stored or looked for: a name or an id."""
    return text(MAX_NAME, shortest=1, **options)


def about(description: str) -> dict[str, Any]:
    """A field's `metadata`, for the API description."""
    return {"description": description}


class Flag(fields.Boolean):
    """JSON's true or false, and not the 1 or "no" that marshmallow would take for them."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


class Number(fields.Float):
    """A JSON number, and not text that spells one."""

    def _deserialize(self, value: Any, *args: Any, **options: Any) -> float:
        if isinstance(value, str):
            raise self.make_error("invalid")
        return super()._deserialize(value, *args, **options)


class Whole(fields.Integer):
    """What JSON Schema calls an integer: 2 or 2.0, and not 2.5 or "2"."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not is_whole(value):
            raise self.make_error("invalid")
        return int(value)


def is_whole(value: object) -> bool:
    """Whether a JSON value is a number with no fraction."""
    return type(value) is int or (type(value) is float and value.is_integer())


class AsStored(fields.List[Any]):
    """A list that is stored as it is shown. A page can hold a million items, too many to dump one by one."""

    def _serialize(self, value: Any, *_: Any, **__: Any) -> Any:
        return value


class Open(Schema):
    """Describes a body whose other keys are ignored."""

    class Meta:
        unknown = INCLUDE


def records(description: str) -> fields.List[Any]:
    """The rows of a JSON body."""
    return fields.List(fields.Dict(), required=True, validate=validate.Length(1), metadata=about(description))


class Paging(Schema):
    limit = fields.Integer(load_default=100, validate=validate.Range(1, MAX_PAGE))
    offset = fields.Integer(load_default=0, validate=validate.Range(0, MAX_INTEGER))


def list_of(item: type[Schema]) -> type[Schema]:
    """The schema of a `Listing` of these items."""
    declared: dict[str, Any] = {
        "items": fields.List(fields.Nested(item), required=True),
        "total": fields.Integer(required=True, metadata=about("The length of the whole list.")),
    }
    return Schema.from_dict(declared, name=f"{item.__name__.removesuffix('Schema')}List")
