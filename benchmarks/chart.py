"""Draws the speed-ups: a panel for each group, and bars for each case."""

from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure

BARS = {  # each contestant's title and colour
    "onnxruntime": ("ONNX Runtime", "#b5b5b5"),
    "tftensor": ("tftensor, eager", "#9cc7e8"),
    "compiled": ("tftensor, compiled", "#1f6aa5"),
}


def draw(groups: dict[str, dict[str, float]], title: str, path: Path) -> None:
    columns: list[list[str]] = [[] for _ in range(min(3, len(groups)))]

    def height(column: list[str]) -> int:
        return sum(len(groups[group]) + 3 for group in column)

    for group in groups:
        min(columns, key=height).append(group)
    figure = Figure(
        (5 * len(columns), 0.6 + 0.17 * max(map(height, columns))), layout="constrained"
    )
    figure.suptitle(title)
    for part, column in zip(
        figure.subfigures(1, len(columns), squeeze=False)[0], columns, strict=True
    ):
        heights = [len(groups[group]) + 1 for group in column]
        panels = part.subplots(len(column), squeeze=False, height_ratios=heights)[:, 0]
        for panel, group in zip(panels, column, strict=True):
            ratios = list(groups[group].values())
            colours = ["#2a7ab0" if ratio >= 1 else "#c8552b" for ratio in ratios]
            bars = panel.barh(
                list(groups[group]), [ratio - 1 for ratio in ratios], left=1, color=colours
            )
            panel.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], fontsize=7, padding=2)
            panel.axvline(1, color="black", linewidth=0.6)
            panel.set(title=group, xscale="log", xlim=(0.2, 100), ylim=(len(ratios) - 0.4, -0.6))
            panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}x"))
            panel.tick_params(labelsize=7)
    figure.savefig(path, dpi=90)


def draw_models(tasks: dict[str, dict[str, dict[str, float]]], title: str, path: Path) -> None:
    """The speed-ups are by task, case and contestant."""
    heights = [sum(len(ratios) + 0.7 for ratios in cases.values()) for cases in tasks.values()]
    every = [x for cases in tasks.values() for ratios in cases.values() for x in ratios.values()]
    limits = min(1, *every) / 1.25, max(2, *every) * 1.25
    figure = Figure((8, 0.9 + 0.25 * len(tasks) + 0.115 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(tasks), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for panel, (task, cases) in zip(panels, tasks.items(), strict=True):
        names = [name for name in BARS if all(name in ratios for ratios in cases.values())]
        thickness = 1 / (len(names) + 0.7)
        for place, name in enumerate(names):
            ratios, (label, colour) = [each[name] for each in cases.values()], BARS[name]
            rows = [row + (place - (len(names) - 1) / 2) * thickness for row in range(len(cases))]
            widths = [ratio - 1 for ratio in ratios]
            bars = panel.barh(rows, widths, thickness, left=1, color=colour, label=label)
            panel.bar_label(bars, [f"{ratio:.1f}x" for ratio in ratios], fontsize=7.5, padding=2)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set(xscale="log", xlim=limits, ylim=(len(cases) - 0.5, -0.5))
        panel.set_title(task, loc="left", fontsize=10, fontweight="bold")
        panel.set_yticks(range(len(cases)), list(cases))
        panel.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}x"))
        panel.xaxis.set_minor_locator(ticker.NullLocator())
        panel.tick_params(labelsize=9, length=0)
        panel.grid(axis="x", color="#e6e6e6")
        panel.set_axisbelow(True)
        panel.spines[:].set_visible(False)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper right", ncols=len(BARS), fontsize=9, frameon=False)
    panels[-1].set_xlabel(title, fontsize=9)
    figure.savefig(path, dpi=110)
