"""The calls and branches that lead to a contended access."""
import re

import pytest

from perf_data import MEMORY, PerfData, source
from support import build, findings, line_number, need, record, report, run, text_report

ROUTES = "programs/routes.c"
BASE = 0x550000000000


def paths_in(result):
    found = [path for access in findings(result)[0]["accesses"] for path in access["paths"]]
    assert found
    return found


def outline(path):
    return [(step["how"], step["function"], step.get("callee") or step["line"])
            for step in path["steps"]]


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("compiler, flags", [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")])
def test_only_the_caller_with_the_shared_line_appears(tmp_path, compiler, flags):
    case = "cases/pos_caller_branch.c"
    record([build(case, tmp_path, flags, compiler=compiler)], tmp_path / "out")
    for path in paths_in(report(tmp_path / "out")):
        assert ("direct", "dispatch", "take_slow_path") in outline(path)
        assert any(step["kind"] == "branch" and step["line"] == line_number(case, "if (__builtin")
                   for step in path["steps"])
        assert not any("cycles" in step for step in path["steps"])
    said = text_report(tmp_path / "out")
    assert "calls take_slow_path" in said and "take_fast_path" not in said


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return build(ROUTES, tmp_path_factory.mktemp("routes"), "-fcf-protection=none")


def at(text):
    return line_number(ROUTES, text)


BRANCH = ("taken", "not-taken")


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("way, ending", [
    ("by_switch", [(("switch",), "by_switch", at("// the switch")),
                   ("direct", "by_switch", "bump")]),
    ("in_loop", [(BRANCH, "in_loop", at("// in the loop")), ("direct", "in_loop", "bump")]),
    ("by_pointer", [("indirect", "by_pointer", "on_miss"), ("direct", "on_miss", "bump")]),
    ("inlined", [("inlined", "inlined", "note"), (BRANCH, "note", at("// in the inlined")),
                 ("direct", "note", "bump")]),
    ("by_tail_call", [("direct", "by_tail_call", "forward"),
                      (BRANCH, "forward", at("// before the tail")), ("tail", "forward", "bump")]),
    ("past_a_join", [(BRANCH, "past_a_join", at("// before the join")),
                     ("direct", "past_a_join", "bump")]),
    ("deep", [("direct", "deep", "with_large_frame"), ("direct", "with_large_frame", "bump")])])
def test_ways(routes, tmp_path, way, ending):
    record([routes, way], tmp_path)
    paths = paths_in(report(tmp_path))
    # The agent follows up one thread or more, as its budget allows.
    best = max(paths, key=lambda path: (path["evidence"] == "observed", len(path["steps"])))
    assert best["share"] == 1 and (best["evidence"] == "observed") == (way == "past_a_join")
    steps = outline(best)[-len(ending):]
    assert [step[1:] for step in steps] == [step[1:] for step in ending]
    assert all(step[0] in wanted[0] for step, wanted in zip(steps, ending))
    if way == "by_switch":
        assert best["steps"][-2]["to_line"] == at("// the shared case")


def instructions(program, function):
    need("objdump")
    listing = run(["objdump", "-d", "--no-show-raw-insn", f"--disassemble={function}", program])
    return [(BASE + int(address, 16), text, BASE + int(target or "0", 16)) for address, text, target
            in re.findall(r"^ +(\w+):\t(\w+ +(?:(\w+) <)?.*|\w+)$", listing.stdout, re.M)]


def generated_paths(routes, folder, field, value_at):
    """From memory samples of two threads in bump(), which have one more field."""
    access = next(i for i in instructions(routes, "bump") if "lock" in i[1])[0]
    tight = BASE + int(re.search(r"(\w+) b tight", run(["nm", routes]).stdout)[1], 16)
    data = PerfData(f"{MEMORY} {field}")
    data.event("mem-loads", branch_filter=8)
    data.map(7, BASE + 0x1000, 0x1000, routes, offset=0x1000, code=True, inode=3)
    for time in range(1, 200):
        data.sample(1, 7, 8 + time % 2, time=time, ip=access, addr=tight + 8 * (time % 2),
                    cpu=time % 2, source=source("LOAD HIT L3 LOCKED"), **{field: value_at(time)})
    return paths_in(report(data.write(folder / "data")))


def test_recorded_paths(routes, tmp_path):
    """Generated branch records, of a call that has returned and then of the way to the access."""
    call = next(i for i in instructions(routes, "by_tail_call") if "<forward>" in i[1])
    back = next(i for i in instructions(routes, "by_tail_call") if i[0] > call[0] > i[2] > BASE)
    forward = instructions(routes, "forward")
    test, leave, jump = (next(i for i in forward if re.match(pattern, i[1]))
                         for pattern in ("j(?!mp)", "ret", "jmp.*<bump>"))
    if leave[0] > jump[0]:
        pytest.skip("this compiler laid the code out another way")

    def branches(time):
        records = [(jump[0], jump[2], 0), (test[0], test[2], 10 + 20 * (time % 4 < 2)),
                   (call[0], call[2], 3), (back[0], back[2], 1), (leave[0], call[0] + 5, 1),
                   (call[0], call[2], 1)]
        return [len(records), *(word for a, b, cycles in records for word in (a, b, cycles << 4))]

    for path in generated_paths(routes, tmp_path, "branches", branches):
        assert path["evidence"] == "recorded" and path["share"] == 1
        assert [step[0] for step in outline(path)] == ["taken", "direct", "taken", "tail"]
        assert [round(step.get("cycles", -1)) for step in path["steps"]] == [1, 3, 20, -1]


def test_a_join_is_undecided_without_breakpoints(routes, tmp_path):
    call = next(i for i in instructions(routes, "past_a_join") if "<bump>" in i[1])
    for path in generated_paths(routes, tmp_path, "callchain", lambda _: [2, BASE, call[0] + 5]):
        assert path["evidence"] == "inferred"
        assert [step["kind"] for step in path["steps"]][-2:] == ["undecided", "call"]
