"""`stolp keys`."""

import click

from stolp_service.commands import display
from stolp_service.commands.client import Client, connected, route


@click.group()
def keys() -> None:
    """List, create and revoke API keys."""


@keys.command("list")
@connected
def list_keys(client: Client, as_json: bool) -> None:
    """List the keys that are not revoked."""
    found = client.listing(route("keys"))
    if as_json:
        return display.document(found)
    rows = (
        (key["id"], key["name"], key["role"], display.moment(key["created_at"])) for key in found["items"]
    )
    display.table(("id", "name", "role", "created (UTC)"), rows)


@keys.command()
@click.argument("name")
@click.option(
    "--role", type=click.Choice(["scorer", "modeller", "admin"]), default="scorer", show_default=True
)
@connected
def create(client: Client, as_json: bool, name: str, role: str) -> None:
    """Create a key. Its secret alone goes to standard output."""
    key = client.call("POST", route("keys"), json={"name": name, "role": role})
    if as_json:
        return display.document(key)
    display.note(f"The {role} key {key['id']}, shown only this once:")
    click.echo(key["key"])


@keys.command()
@click.argument("key_id", metavar="ID")
@connected
def revoke(client: Client, as_json: bool, key_id: str) -> None:
    """Revoke a key, at once and for good."""
    client.call("DELETE", route("keys", key_id))
    if as_json:
        return display.document({"id": key_id, "revoked": True})
    display.say(f"The key {key_id} is revoked.")
