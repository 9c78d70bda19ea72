"""Sojourn's entry point: `python app.py` serves the dashboard, and `python app.py --help` lists the other commands."""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":  # this checkout is `sojourn`, whatever is installed; workers inherit the path
    sys.path[0] = str(Path(__file__).absolute().with_name("packaging"))

from sojourn.engine.cli.parser import COMMANDS, execute

SERVE = {"serve": ("open the dashboard (the default)", "sojourn.components.web.command:serve")}


def main() -> None:
    words = sys.argv[1:]
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words = ["serve", *words]
    if words[0] != "serve":  # imports make many objects and no garbage: looking for it is a tenth of a short command
        gc.set_threshold(200_000)
    code = execute(words, {**SERVE, **COMMANDS})
    gc.freeze()  # nor need it be looked for on the way out
    sys.exit(code)


if __name__ == "__main__":
    main()
