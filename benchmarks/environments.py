"""A virtual environment for each peer that cannot share Stolp's."""

import subprocess
from pathlib import Path

import click

HOME = Path("~/.cache/stolp-peers").expanduser()


def install(name, python, *requirements):
    """The environment's folder of programs. `python` is the newest version that the peer has builds for."""
    home, packages = HOME / f"{name}-{python}", [*requirements, "pandas", "scikit-learn"]
    done, wanted = home / "requirements.txt", "\n".join(packages)
    if not done.exists() or done.read_text() != wanted:
        click.echo(f"Installing {name} into {home}", err=True)
        subprocess.run([f"python{python}", "-m", "venv", home], check=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
        done.write_text(wanted)
    return home / "bin"
