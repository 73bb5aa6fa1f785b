"""A model's policy: cut-offs, the points scale and the reasons' wording. Each change gets a new number."""

from dataclasses import asdict

import msgspec
from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from stolp_core.credit.policy import Policy
from stolp_service import briefs, registry
from stolp_service.database import Database, Listing, listing
from stolp_service.keys import Author
from stolp_service.schema import Alias, StoredPolicy, Version


def current(reader: Session | Connection, name: str) -> tuple[int | None, Policy]:
    """The policy in force and its number. Until one is set, the default has no number and no cut-offs."""
    found = reader.execute(
        registry.policy_history(name).with_only_columns(StoredPolicy.number, StoredPolicy.rules).limit(1)
    ).first()
    return (found.number, msgspec.convert(found.rules, Policy)) if found else (None, Policy())


def numbered(database: Database, name: str, number: int | None) -> Policy:
    """The policy that `current` once gave with this number."""
    if number is None:
        return Policy()
    with database.engine.connect() as connection:
        rules = connection.execute(select(StoredPolicy.rules).filter_by(model=name, number=number))
        return msgspec.convert(rules.scalar_one(), Policy)


def get(database: Database, name: str) -> StoredPolicy:
    """The policy in force, which may be the default."""
    with database.read() as session:
        registry.find_model(session, name)
        found = session.scalar(registry.policy_history(name).limit(1))
    return found or StoredPolicy(model=name, rules=asdict(Policy()))


def in_force(database: Database, name: str) -> Policy:
    """The rules of what `get` gives."""
    return msgspec.convert(get(database, name).rules, Policy)


def list_policies(database: Database, name: str, limit: int, offset: int) -> Listing[StoredPolicy]:
    """Every policy that a model has had, newest first."""
    with database.read() as session:
        registry.find_model(session, name)
        return listing(session, registry.policy_history(name), limit, offset)


def put(database: Database, name: str, policy: Policy, author: Author) -> StoredPolicy:
    """Put a policy in force, in place of the whole former one. Setting the same again changes nothing."""
    with database.write() as session:
        model = registry.find_model(session, name, lock=True)
        champion = session.get(Alias, (name, registry.CHAMPION))
        governed = select(Version).filter_by(
            model=name, number=champion.version if champion else model.last_version
        )
        if policy != Policy() and (version := session.scalar(governed)):
            registry.check_positive_class(version)
        number, former = current(session, name)
        if number and policy == former:
            return session.get_one(StoredPolicy, (name, number))
        stored = StoredPolicy(
            model=name,
            number=(number or 0) + 1,
            rules=asdict(policy),
            author=author.name,
            author_key_id=author.key_id,
        )
        session.add(stored)
        cut_offs = {"approve_at": policy.approve_at, "decline_below": policy.decline_below}
        registry.record(session, name, "policy_set", None, author, policy=stored.number, **cut_offs)
        return stored


def idle_wordings(database: Database, name: str, policy: Policy) -> list[str]:
    """A warning for each feature that the policy words and no version has, once there is a version."""
    if not policy.reasons:
        return []
    with database.read() as session:
        versions = briefs.fetch(session, select(Version).filter_by(model=name))
    features = {column["name"] for version in versions for column in version.details["columns"]}
    return [
        f"No version has a feature named exactly {feature[:100]!r}, so its wording is not used."
        for feature in policy.reasons
        if features and feature not in features
    ]
