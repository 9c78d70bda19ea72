"""What Windows and locked-down machines do, imitated."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import windows

from sojourn.engine.base import compiled, files
from sojourn.engine.base.source import ENGINE, engine_digest

KERNEL = """
from sojourn.engine.base.compiled import kernel
@kernel
def twice(x): return 2 * x
print(twice(21))
"""


def test_a_pipe_that_lacks_a_character_gets_it_spelled_out():
    program = "from sojourn.engine.cli.parser import *; execute(['say'], {'say': ('say', '__main__:say')})"
    say = "def say(parser): return lambda _: print('\\u22121.5 \\u03bb \\u2264 caf\\xe9 \\u674e')\n"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ENGINE.parent / "packaging")}
    printed = subprocess.check_output([sys.executable, "-c", say + program], env=environment)
    assert printed.decode("cp1252").strip() == "-1.5 lambda <= café \\u674e"


@pytest.mark.parametrize("refused", ["replace", "rename", "read_bytes"])
def test_a_file_that_someone_has_open_is_waited_for(tmp_path, monkeypatch, refused):
    usual, calls = getattr(Path, refused), []

    def mostly_in_use(*arguments):
        calls.append(arguments)
        if len(calls) % 3:
            raise PermissionError(13, "Access is denied")
        return usual(*arguments)

    monkeypatch.setattr(files, "PAUSES", [0, 0])
    monkeypatch.setattr(Path, refused, mostly_in_use)
    with files.new_folder(tmp_path / "thing") as folder:
        files.write_record(folder / "record.json", files.Stored())
    assert files.read_record(tmp_path / "thing" / "record.json", files.Stored) == files.Stored()
    files.remove_folder(tmp_path / "thing")
    assert (list(tmp_path.iterdir()), bool(calls)) == ([], True)


def test_on_windows_the_kernels_are_kept_outside_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "get_win_folder", lambda _: str(tmp_path))
    monkeypatch.setattr(compiled, "user_cache_path", lambda *a, **k: windows.Windows(*a, **k).user_cache_path)
    cache = Path(compiled.kernel(lambda: 0).stats.cache_path)
    assert (cache.is_relative_to(tmp_path), cache.is_relative_to(windows.Windows("sojourn").user_data_path)) == (
        True,
        False,
    )


def test_kernels_run_with_a_damaged_cache_and_with_no_place_for_one(tmp_path, monkeypatch, capsys):
    def run(cache):
        monkeypatch.setattr(compiled, "user_cache_path", lambda *_, **__: cache)
        twice = runpy.run_path(str(program))["twice"]
        assert capsys.readouterr().out == "42\n"
        return twice.stats

    (program := tmp_path / "program.py").write_text(KERNEL)
    run(tmp_path / "cache")
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:50])
    assert (len(run(tmp_path / "cache").cache_hits), len(run(tmp_path / "cache").cache_hits)) == (0, 1)
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(program))
    assert run(program).cache_path is None


def test_the_same_sojourn_is_all_of_the_engine_with_any_line_ends(tmp_path):
    copy = shutil.copytree(ENGINE, tmp_path / "engine", ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, copy.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert engine_digest.__wrapped__(copy) == engine_digest()
    (copy / "baseline" / "peb.py").write_text("USUAL_FPR = 0.2")
    assert engine_digest.__wrapped__(copy) != engine_digest()
