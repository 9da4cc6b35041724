"""Draws the speed-ups: a panel for each group, a bar for each case."""

from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure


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
