"""Models, their immutable versions, aliases and events.

Every change first locks its model's row. Changes to one model therefore happen one at a time, which keeps
version numbers distinct, and stops an alias from landing on a version that is being archived or from
slipping past the rule of approval as it is switched on.
"""

from stolp_service.registry.aliases import check_positive_class, delete_alias, set_alias
from stolp_service.registry.events import list_events, record
from stolp_service.registry.lookup import (
    ALIAS,
    CHAMPION,
    MAX_NAME,
    NAME,
    champion_positive_class,
    champions,
    check_name,
    find_model,
    get_model,
    get_version,
    list_models,
    list_versions,
    policy_history,
    resolve,
)
from stolp_service.registry.models import describe_model, set_up_model
from stolp_service.registry.versions import (
    add_version,
    approve_version,
    archive_version,
    edit_version,
    export_version,
    import_version,
)

__all__ = [
    "ALIAS",
    "CHAMPION",
    "MAX_NAME",
    "NAME",
    "add_version",
    "approve_version",
    "archive_version",
    "champion_positive_class",
    "champions",
    "check_name",
    "check_positive_class",
    "delete_alias",
    "describe_model",
    "edit_version",
    "export_version",
    "find_model",
    "get_model",
    "get_version",
    "import_version",
    "list_events",
    "list_models",
    "list_versions",
    "policy_history",
    "record",
    "resolve",
    "set_alias",
    "set_up_model",
]
