import shutil
import tempfile
from pathlib import Path

import pytest

from support import AGENT, LINESMAN, build, record, run


@pytest.fixture(scope="session")
def sampling():
    """For the tests that need perf events."""
    said = run([LINESMAN, "doctor"]).stdout
    for check in ("clock samples", "watchpoints"):
        if f"ok    {check}" not in said:
            pytest.skip(f"this machine refuses {check}; see linesman doctor")


@pytest.fixture(scope="session")
def counters(tmp_path_factory):
    return build("../examples/counters.c", tmp_path_factory.mktemp("counters"))


@pytest.fixture(scope="session")
def counters_recording(sampling, counters, tmp_path_factory):
    output = tmp_path_factory.mktemp("recording")
    record([counters], output)
    return max(output.iterdir(), key=lambda path: path.stat().st_mtime)


@pytest.fixture
def public():
    """A directory that any user can write to, with a copy of linesman in it."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o1777)
    for file in (AGENT, LINESMAN):
        shutil.copy(file, folder)
    yield folder
    shutil.rmtree(folder)
