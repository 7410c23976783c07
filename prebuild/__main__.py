from prebuild.cargo import ROOT
from prebuild.images import image
from prebuild.sources import sources_hash

FOLDER = ROOT / "python/kafedge/edge/images"

built_from = sources_hash()
for name, learns in {"predict": False, "learn": True}.items():
    (FOLDER / f"{name}.elf").write_bytes(image(learns))
(FOLDER / "sources.sha256").write_text(built_from + "\n")
