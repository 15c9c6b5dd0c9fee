"""Draws the manual's plot of a suite from its rows.

tools/quickstart bench stage --json | python3 tools/bench/plot.py doc/staging.svg
"""

import json
import statistics
import sys

import matplotlib as mpl
from matplotlib.figure import Figure
from race import Row

OURS, OTHERS = "#c2410c", ["#94a3b8", "#60a5fa", "#34d399", "#a78bfa"]


def medians(row: Row) -> dict[str, float]:
    return {name: statistics.median(figures) for name, figures in row["trials"].items()}


def draw_staging(rows: list[Row]) -> Figure:
    seconds = {name: taken for row in rows for name, taken in medians(row).items()}
    alone = seconds.pop("no output")
    figure = Figure((6.4, 1.9), layout="constrained")
    axes = figure.subplots()
    slowdowns = [100 * (taken / alone - 1) for taken in seconds.values()]
    bars = axes.barh(list(seconds), slowdowns, color=[OURS, OTHERS[0], OTHERS[0]])
    axes.bar_label(bars, fmt="%.1f%%", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel("slower than with no output, in percent")
    return figure


def draw_reduction(rows: list[Row]) -> Figure:
    figure = Figure((9, 3.1), layout="constrained")
    fields = {"lammps": "LAMMPS atoms", "smooth": "smooth field", "noise": "noise"}
    for axes, (field, title) in zip(
        figure.subplots(1, 3, sharey=True), fields.items(), strict=True
    ):
        chosen = [row for row in rows if row["case"].startswith(field)]
        rates = [row["case"].split("-")[1] for row in chosen]
        auto, *fixed = medians(chosen[0])
        for name, colour in zip(fixed, OTHERS, strict=True):
            axes.plot(rates, [medians(row)[name] for row in chosen], color=colour, label=name)
        axes.plot(rates, [medians(row)[auto] for row in chosen], "o", color=OURS, label=auto)
        axes.set(yscale="log", title=title, xlabel="link, in MB/s")
    figure.axes[0].set_ylabel("ms for a 12 MB step")
    figure.axes[0].yaxis.set_major_formatter("{x:g}")
    figure.axes[0].legend(frameon=False)
    return figure


def main() -> None:
    rows = json.load(sys.stdin)
    mpl.rcParams["svg.fonttype"] = "none"
    mpl.rcParams["svg.hashsalt"] = "cairn"
    mpl.rcParams["axes.spines.top"] = mpl.rcParams["axes.spines.right"] = False
    draw = draw_staging if "no output" in rows[0]["trials"] else draw_reduction
    draw(rows).savefig(sys.argv[1], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
