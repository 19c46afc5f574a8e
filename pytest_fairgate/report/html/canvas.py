"""One figure that draws chart after chart as inline SVG.

Making axes costs more than drawing them, and a report may hold hundreds of charts.
"""

import io
import re

from markupsafe import Markup
from matplotlib.figure import Figure

from pytest_fairgate.report.html.drawing import NO_METADATA

WIDTH = 380  # in CSS pixels, so that a phone shows the text near its true size
_POINTS_PER_INCH = 72
# The prologue, the global style and the groups' ids belong to a file, not to part of a page.
_FILE_PARTS = re.compile(r'\A.*?<svg[^>]*>|<style.*?</style>|(?<=<g) id="[^"]*"', re.DOTALL)
_MARKER_ID = re.compile(r'(<path id="|<use xlink:href="#)')


class Canvas:
    def __init__(self, name: str, *, left: int, bottom: int) -> None:
        self._name, self._drawn = name, 0
        self._left, self._bottom = left, bottom
        self._figure = Figure(dpi=_POINTS_PER_INCH, frameon=False)
        self.axes = self._figure.add_axes((0, 0, 1, 1), frameon=True, facecolor="none")
        self.axes.set_autoscale_on(False)
        self.axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        self.axes.set_title("", y=1)  # a fixed place saves measuring every label to find one

    def resize(self, plot_height: int) -> None:
        height, plot_width = plot_height + self._bottom + 8, WIDTH - self._left - 18
        self._figure.set_size_inches(WIDTH / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
        self.axes.set_position(
            (self._left / WIDTH, self._bottom / height, plot_width / WIDTH, plot_height / height)
        )

    def finish(self, description: str) -> Markup:
        """What has been drawn since the last call, which is then wiped."""
        marks = [*self.axes.lines, *self.axes.texts]
        for mark in marks:
            mark.set_clip_on(False)
        output = io.StringIO()
        self._figure.savefig(output, format="svg", metadata=NO_METADATA)
        for mark in marks:
            mark.remove()
        self._drawn += 1
        body = _FILE_PARTS.sub("", output.getvalue())
        body = _MARKER_ID.sub(rf"\g<1>{self._name}{self._drawn}-", body)
        start = Markup('<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">')
        return start.format(WIDTH, round(self._figure.bbox.height), description) + Markup(body)
