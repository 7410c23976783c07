"""Redraw docs/images/report.png: the report on FD001, as headless Chromium shows it."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from kafedge.data import read_fleet
from kafedge.report import render
from kafedge.rul import RulModel

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "report.png"


def main() -> None:
    model = RulModel().fit(read_fleet("FD001"))
    fleet = read_fleet("FD001", split="test")
    html = render(fleet, model.predict(fleet, all_readings=True), model.cap, model.importance())
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "report.html"), Path(folder, "report.png")
        page.write_text(html, "utf-8")
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--disable-lcd-text"]
        flags += ["--disable-background-networking", "--window-size=1240,1200"]
        subprocess.run(["chromium", *flags, f"--screenshot={shot}", page.as_uri()], check=True)
        top = Image.open(shot).convert("RGB").crop((0, 0, 1240, 1008))
        top.quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
