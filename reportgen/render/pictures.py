"""A PDF's pictures, which another process can draw while WeasyPrint reads the HTML and its styles."""

from __future__ import annotations

from collections.abc import Callable

from reportgen.execution.forking import started_beside
from reportgen.render.canvas import Drawing

PICTURE_SCHEME = "picture:"


class Pictures:
    def __init__(self) -> None:
        self._wanted: dict[str, tuple[Drawing, str]] = {}
        self._drawn: Callable[[], dict[str, bytes]] = self._draw

    def address(self, drawing: Drawing, size: str) -> str:
        address = f"{PICTURE_SCHEME}{len(self._wanted)}"
        self._wanted[address] = drawing, size
        return address

    def start(self) -> None:
        """Call it once the template has asked for every address."""
        if self._wanted:
            self._drawn = started_beside(self._draw)

    def svg(self, address: str) -> bytes:
        drawing, size = self._wanted[address]
        return drawing.remembered(size, self._drawn()[address])

    def _draw(self) -> dict[str, bytes]:
        return {address: drawing.svg(size) for address, (drawing, size) in self._wanted.items()}
