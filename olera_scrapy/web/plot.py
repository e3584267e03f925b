"""The geometry of a small line plot, for a template to draw as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

_MOST_TICKS = 5


@dataclass(frozen=True)
class Plot:
    """Positions are percentages of the plot's area, from its top left corner."""

    line: str
    end: tuple[float, float]
    x_ticks: list[tuple[int, float]]
    y_ticks: list[tuple[int, float]]


def plot_of(points: Sequence[tuple[int, int]]) -> Plot:
    across, up = ticks(max(x for x, _ in points)), ticks(max(y for _, y in points))

    def place(x: int, y: int) -> tuple[float, float]:
        return round(100 * x / across[-1], 2), round(100 - 100 * y / up[-1], 2)

    return Plot(
        line=" ".join("{},{}".format(*place(x, y)) for x, y in points),
        end=place(*points[-1]),
        x_ticks=[(x, place(x, 0)[0]) for x in across],
        y_ticks=[(y, place(0, y)[1]) for y in up],
    )


def ticks(highest: int) -> range:
    """Round numbers from 0 to `highest` or just past it."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_TICKS >= highest)
    return range(0, max(highest, 1) + step, step)
