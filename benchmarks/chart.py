"""Draws the speed-ups: a panel for each group, a bar for each case."""

from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure

MODES = ("tftensor, eager", "#a9c4d9", -0.2), ("tftensor, compiled", "#1f6aa5", 0.2)  # with offsets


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


def draw_models(tasks: dict[str, dict[str, tuple[float, float]]], title: str, path: Path) -> None:
    """Each case has two speed-ups: in eager mode, and compiled."""
    heights = [len(cases) for cases in tasks.values()]
    every = [ratio for cases in tasks.values() for pair in cases.values() for ratio in pair]
    limits = min(0.8, *every) / 1.3, max(2, *every) * 1.3
    figure = Figure((8, 0.6 + 0.35 * len(tasks) + 0.31 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(tasks), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for panel, (task, cases) in zip(panels, tasks.items(), strict=True):
        series = zip(*cases.values(), strict=True)
        for ratios, (label, colour, shift) in zip(series, MODES, strict=True):
            rows, widths = [row + shift for row in range(len(cases))], [x - 1 for x in ratios]
            bars = panel.barh(rows, widths, 0.4, left=1, color=colour, label=label)
            texts = [f"{ratio:.{2 if ratio < 2 else 1}f}x" for ratio in ratios]
            panel.bar_label(bars, texts, fontsize=7.5, padding=2)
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
    panels[0].legend(loc="upper right", fontsize=9, frameon=False)
    panels[-1].set_xlabel(title, fontsize=9)
    figure.savefig(path, dpi=110)
