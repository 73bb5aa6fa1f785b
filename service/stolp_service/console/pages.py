"""What many pages do alike: paging a list, and asking before a change."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from flask import flash, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from stolp_core.errors import InputError
from stolp_service.api.problems import explain
from stolp_service.api.schemas import MAX_INTEGER
from stolp_service.database import Listing
from stolp_service.errors import Conflict, Forbidden

PAGE_SIZE = 25


@dataclass(frozen=True)
class Paged[Item](Listing[Item]):
    """What the macro `pager` needs. The query parameter `parameter` holds `number`, counted from 1."""

    number: int
    size: int
    parameter: str


def paged[Item](
    fetch: Callable[[int, int], Listing[Item]], size: int = PAGE_SIZE, parameter: str = "page"
) -> Paged[Item]:
    """The page of `fetch(limit, offset)` that the request asks for, or the last if there are fewer."""
    number = min(max(request.args.get(parameter, 1, int), 1), MAX_INTEGER // size)
    found = fetch(size, (number - 1) * size)
    if found.total and not found.items:
        number = -(-found.total // size)
        found = fetch(size, (number - 1) * size)
    return Paged(found.items, found.total, number, size, parameter)


def url_with(**changes: object) -> str:
    """This page's address with some query parameters changed. None removes one."""
    query = {
        name: value
        for name, value in (request.args.to_dict(flat=False) | changes).items()
        if value is not None
    }
    return f"{quote(request.script_root + request.path)}?{urlencode(query, doseq=True)}"


def confirmed(
    template: str, change: Callable[[], object], done: str, then: str, **context: object
) -> ResponseReturnValue:
    """Ask with `template`, which extends confirm.html. Its POST makes the change and goes to `then`."""
    if request.method != "POST":
        return render_template(template, **context)
    try:
        change()
    except (Conflict, Forbidden, InputError) as error:
        return render_template(template, error=error, **context), explain(error, g.request_id)[0]
    flash(done)
    return redirect(then, 303)
