"""Names from a perf.data as its mappings come and go."""
import re

import pytest

from c2c_text import c2c
from perf_data import PerfData, source
from support import build, run

BASE, PAGE = 0x7f0000000000, 0x1000


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return build("programs/table_plugin.c", tmp_path_factory.mktemp("plugin"), "-shared", "-fPIC")


def load(data, plugin):
    """Maps it as the loader does, and returns the start and the size of its zeroed pages."""
    for fields, flags in re.findall(r"LOAD((?: +0x\w+){5}) (...)",
                                    run(["readelf", "-lW", plugin]).stdout):
        offset, address, _, stored, size = (int(field, 16) for field in fields.split())
        start, zeroes = address & -PAGE, address + stored + PAGE - 1 & -PAGE
        data.map(7, BASE + start, zeroes - start, plugin, offset & -PAGE, "E" in flags, 4, time=2)
    size = address + size + PAGE - 1 - zeroes & -PAGE
    data.map(7, BASE + zeroes, size, time=2)
    return BASE + zeroes, size


@pytest.mark.parametrize("start, size, path, named", [
    (0, 64, "//anon", True), (1, 1, "//anon", True), (-1, 64, "//anon", False),
    (4, 64, "//anon", False), (0, 64, "/no/such/table", False), (None, None, "//anon", False)],
    ids=["merged with the next", "guard page", "over data", "inside", "a file", "over code"])
@pytest.mark.parametrize("forked", [False, True])
def test_a_library_goes_when_its_place_is_taken(plugin, tmp_path, start, size, path, named, forked):
    data = PerfData()
    data.event("ibs_op//", kind=11)
    data.map(7, 0x400000, PAGE, "/no/such/host", code=True, inode=3, time=1)
    zeroes, _ = load(data, plugin)
    data.fork(7, 9, 9, 3)
    place = (BASE, zeroes - BASE - PAGE) if start is None else (zeroes + start * PAGE, size * PAGE)
    data.map(9 if forked else 7, *place, path, time=4)
    for pid, page in ((7, 8), (9, 9)):
        data.sample(1, pid, pid, time=5, ip=0x400000, addr=zeroes + page * PAGE,
                    source=source("LOAD HIT L3 HITM"))
    rows = c2c(data.write(tmp_path / "data")).rows
    names = ["plugin_table[" in rows[hex(zeroes + page * PAGE)][0] for page in (8, 9)]
    assert names == ([True, named] if forked else [named, True])
