"""Keeps two pictures of the particle code up to date: its histograms, and its fast ions."""

from itertools import zip_longest
from pathlib import Path

import cairn
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

FAST = "row.speed * row.speed / 2 + row.mu > 5"
COORDINATES = ("theta", "zeta", "radius", "weight", "speed", "mu")


def save(figure: Figure, name: str) -> None:
    """Renames the picture into place, so that a viewer never finds half of it."""
    draft = Path(f".{name}")
    figure.savefig(draft, backend="agg")
    draft.replace(name)


def draw_histograms(step: cairn.Step) -> None:
    names = [name.removeprefix("counts/") for name in step if name.startswith("counts/")]
    figure = Figure(figsize=(3.5 * len(names), 3.5), layout="constrained")
    for column, name in enumerate(names, 1):
        counts, (low, high) = step[f"counts/{name}"][:], step[f"range/{name}"][:]
        axes = figure.add_subplot(1, len(names), column, xlabel=name, ylabel="count", yscale="log")
        axes.stairs(counts, np.linspace(low, high, len(counts) + 1), fill=True)
        axes.set_ylim(bottom=0.5)
    timestep = step["timestep"].value
    figure.suptitle(f"Timestep {timestep}")
    save(figure, "histograms.png")
    print(f"timestep {timestep}: drew histograms of {', '.join(names)}", flush=True)


def draw_ions(step: cairn.Step) -> None:
    """Each ion is a line that crosses each coordinate's axis at its own value."""
    ions, timestep = step["fast"][:], step["timestep"].value
    if len(ions) == 0:
        return
    ions = ions[np.argsort(abs(ions["weight"]))]  # so that the most disturbed are on top
    table = np.column_stack([ions[name] for name in COORDINATES])
    low, high = table.min(axis=0), table.max(axis=0)
    heights = (table - low) / np.where(high > low, high - low, 1)
    places = np.arange(len(COORDINATES))

    figure = Figure(figsize=(10, 4.5), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.1, places[-1] + 0.1), ylim=(0, 1), yticks=[], frame_on=False)
    lines = LineCollection(
        [np.column_stack([places, row]) for row in heights],
        array=ions["weight"],
        cmap="coolwarm",
        norm=CenteredNorm(),
        linewidths=0.8,
    )
    axes.add_collection(lines)
    axes.vlines(places, 0, 1, colors="black")
    axes.set_xticks(places, [f"{x:.2f}\n{name}" for x, name in zip(low, COORDINATES, strict=True)])
    axes.secondary_xaxis("top").set_xticks(places, [f"{x:.2f}" for x in high])
    figure.colorbar(lines, label="weight")
    figure.suptitle(f"{len(ions)} fast ions at timestep {timestep}")
    save(figure, "ions.png")
    print(f"timestep {timestep}: drew {len(ions)} ions", flush=True)


def main() -> None:
    with (
        cairn.subscribe("histograms", flow="latest", run="next") as histograms,
        cairn.subscribe("particles", wants=["ions", "timestep"], flow="latest") as particles,
    ):
        particles.derive("fast", source="ions", where=FAST)
        for counts, ions in zip_longest(histograms, particles):
            if counts is not None:
                draw_histograms(counts)
            if ions is not None:
                draw_ions(ions)


if __name__ == "__main__":
    main()
