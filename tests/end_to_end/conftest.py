import shutil
import tempfile
from pathlib import Path

import pytest

from support import AGENT, LINESMAN, build, missing, record, run


@pytest.fixture(scope="session")
def sampling(tmp_path_factory):
    """For the tests that need perf events."""
    done = run([build("programs/probe.c", tmp_path_factory.mktemp("probe"))])
    if done.returncode:
        missing(f"this machine refuses clock samples or watchpoints; probe.c: {done.stdout}")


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
