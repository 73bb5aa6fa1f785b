"""What an operator can set. The command line fills these from its options and the environment."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

POSTGRES_WORKERS = 8  # so that two servers and three workers fit PostgreSQL's default of 100 connections


@dataclass(frozen=True)
class Settings:
    """An empty `database_url` becomes a SQLite file in `data_dir`. Secrets stay out of the `repr`."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 0  # one for each core
    data_dir: Path = Path(".stolp")
    database_url: str = field(default="", repr=False)
    admin_key: str | None = field(default=None, repr=False)
    decision_log: bool = True
    retention_days: float | None = None

    def __post_init__(self) -> None:
        if not self.database_url:
            file = quote(str(self.data_dir.resolve() / "stolp.db"))
            object.__setattr__(self, "database_url", f"sqlite:///{file}")
        if not self.workers:
            cores, is_sqlite = os.cpu_count() or 1, self.database_url.startswith("sqlite")
            object.__setattr__(self, "workers", cores if is_sqlite else min(cores, POSTGRES_WORKERS))

    @property
    def address(self) -> str:
        """The host and port, as a URL has them."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
