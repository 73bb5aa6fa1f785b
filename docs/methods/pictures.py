"""Draws the picture on each method's page: python docs/methods/pictures.py (needs the `benchmark` extra).

Everything is drawn from what a user can get: predictions and the structure.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from sklearn.datasets import make_moons

from stolp_core.methods import METHODS
from stolp_core.methods.protocol import Page
from stolp_core.roles import Roles
from stolp_core.table import Numbers, Table
from stolp_core.task import prepare
from stolp_core.training import train

COLOURS = np.array(["#0072b2", "#d55e00"])
SHADES = LinearSegmentedColormap.from_list("shades", ["#b9d9ee", "#ffffff", "#f6cfb0"])
POINTS, LABELS = make_moons(240, noise=0.2, random_state=0)
GRID = np.stack(np.meshgrid(np.linspace(-1.6, 2.6, 300), np.linspace(-1.1, 1.6, 200)), axis=-1)


def draw(axes, method, variant):
    table = Table(
        {
            name: Numbers(np.array(values, float))
            for name, values in zip("xyc", (*POINTS.T, LABELS), strict=True)
        }
    )
    model = train(prepare(table, Roles(target="c"), method, method.params(variant=variant)))
    answers = model.predict(GRID.reshape(-1, 2))
    x, y = np.moveaxis(GRID, -1, 0)
    axes.pcolormesh(x, y, answers.probability.reshape(x.shape), cmap=SHADES, vmin=0, vmax=1, rasterized=True)
    axes.contour(x, y, np.reshape(answers.labels, x.shape), [0.5], colors="#333333", linewidths=1)
    for label, marker in enumerate("o^"):
        axes.scatter(*POINTS[label == LABELS].T, s=9, marker=marker, color=COLOURS[label], linewidths=0)
    structure = model.structure(Page(limit=1000))
    part = next(part for part in ("pillars", "objects", "nodes") if part in structure)
    if part != "nodes" and structure["total"] < len(POINTS) / 2:
        rows = [item["row"] - 1 for item in structure[part]]
        axes.scatter(*POINTS[rows].T, s=60, facecolors="none", edgecolors="#111111", linewidths=0.8)
    axes.set(title=f"{variant}: {structure['total']} {part}", xticks=[], yticks=[], aspect="equal")


def main():
    plt.rcParams.update(
        {"svg.hashsalt": "stolp", "svg.fonttype": "none", "savefig.dpi": 60, "axes.titlesize": 10}
    )
    for method in METHODS.values():
        figure, panels = plt.subplots(1, 2, figsize=(8, 2.9), layout="constrained")
        for axes, variant in zip(panels, ("published", "robust"), strict=True):
            draw(axes, method, variant)
        figure.savefig(
            Path(__file__).with_name(f"{method.name}.svg"), metadata={"Date": None, "Creator": None}
        )


if __name__ == "__main__":
    main()
