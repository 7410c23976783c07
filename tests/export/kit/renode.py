"""Runs a kit's example on Renode's STM32F4.

micromamba run -n renode python tests/export/kit/renode.py KIT
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from platforms import cortex_m, run

STM32F4 = cortex_m("m4", "hard", "cortex_m4f", "", flash=0x0800_0000, ram_bytes=128 << 10)
SCRIPT = """\
mach create
machine LoadPlatformDescription @{folder}/stm32f4.repl
machine LoadPlatformDescriptionFromString "console: UART.SemihostingUart @ cpu"
cpu.console CreateFileBackend @{folder}/output.txt true
sysbus LoadELF @{program}
cpu VectorTableOffset 0x08000000
emulation RunFor "2"
quit
"""


def main(kit):
    renode = shutil.which("renode") or sys.exit("needs conda-forge's renode-cli")
    description = next(Path(renode).parents[1].glob("share/*/platforms/cpus/stm32f4.repl"))
    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder)
        # The names of the registers would be downloaded, and are only for the log.
        (folder / description.name).write_text(
            re.sub(".*ApplySVD.*\n", "", description.read_text())
        )
        program = STM32F4.build(Path(kit), folder / "build")
        (folder / "run.resc").write_text(SCRIPT.format(folder=folder, program=program))
        log = run(renode, "--console", "--disable-gui", "--plain", folder / "run.resc")
        output = (folder / "output.txt").read_text()
    print(output, end="")
    if not re.fullmatch(r"(\d+) of \1 answers are the host's\s*", output):
        sys.exit(log)


if __name__ == "__main__":
    main(*sys.argv[1:])
