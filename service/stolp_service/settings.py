"""What an operator can set. The command line fills these from its options and the environment."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """An empty `database_url` becomes a SQLite file in `data_dir`. Secrets stay out of the `repr`."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = os.cpu_count() or 1
    data_dir: Path = Path(".stolp")
    database_url: str = field(default="", repr=False)
    admin_key: str | None = field(default=None, repr=False)
    decision_log: bool = True
    retention_days: float | None = None

    def __post_init__(self) -> None:
        if not self.database_url:
            object.__setattr__(self, "database_url", f"sqlite:///{self.data_dir.resolve() / 'stolp.db'}")
