"""Set some pages of the example report side by side, as the README's picture."""

import io
import subprocess
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).parent
PAGES = ("1", "3", "4")
GAP = 12


def page(number: str) -> Image.Image:
    command = ["pdftoppm", "-png", "-r", "80", "-f", number, "-l", number, str(FOLDER / "report.pdf")]
    return Image.open(io.BytesIO(subprocess.check_output(command)))


pages = [page(number) for number in PAGES]
width, height = pages[0].size
sheet = Image.new("RGB", (GAP + len(pages) * (width + GAP), height + 2 * GAP), "#d9dde3")
for place, picture in enumerate(pages):
    sheet.paste(picture, (GAP + place * (width + GAP), GAP))
sheet.save(FOLDER / "pages.png", optimize=True)
