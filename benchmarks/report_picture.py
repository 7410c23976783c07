"""Redraw docs/images/report.png: the report on FD001, as headless Chromium shows it."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image

import kafedge

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "report.png"


def main() -> None:
    model = kafedge.RulModel().fit("FD001")
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "report.html"), Path(folder, "report.png")
        kafedge.report(model, "FD001", page)
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--disable-lcd-text"]
        flags += ["--disable-background-networking", "--window-size=1240,1600"]
        subprocess.run(["chromium", *flags, f"--screenshot={shot}", page.as_uri()], check=True)
        top = Image.open(shot).convert("RGB").crop((0, 0, 1240, 1408))
        top.quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
