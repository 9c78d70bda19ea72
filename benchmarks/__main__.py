import sys
import tempfile
from pathlib import Path

from . import classroom, cohorts, commands, fits, library, million, own_cohorts, pages, peers

GROUPS = {
    "cohorts": cohorts,
    "peers": peers,
    "fits": fits,
    "library": library,
    "commands": commands,
    "pages": pages,
    "million": million,
    "classroom": classroom,
    "own-cohorts": own_cohorts,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - GROUPS.keys():
        sys.exit(f"No benchmark called {', '.join(unknown)}. Choose among {', '.join(GROUPS)}.")
    for name in sys.argv[1:] or GROUPS:
        print(f"\n## {GROUPS[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for i, row in enumerate(GROUPS[name].run(Path(folder))):
                print("| " + " | ".join(row) + " |" + ("\n|" + "---|" * len(row)) * (i == 0), flush=True)
