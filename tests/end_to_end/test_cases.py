"""Programs with a known answer, which is on their first line."""
import pytest

from support import (TESTS, assert_verdict, build, explained, findings, header, names, record,
                     report, run, under_agent, variables)

pytestmark = pytest.mark.usefixtures("sampling")
CASES = sorted(path.name for path in (TESTS / "cases").glob("???_*"))
CHEAP_SHARE = 0.05


def consistent_report(recording):
    """A report, checked for what must hold in any."""
    result = report(recording)
    assert result["summary"]["samples"] > 0, explained(result)
    for finding in result["findings"]:
        limits = finding["cpu_share_range"]
        assert limits["low"] <= finding["cpu_share"] <= limits["high"], explained(result)
    falsely, truly = (set().union(*map(variables, findings(result, kind))) - {None}
                      for kind in ("false-sharing", "true-sharing"))
    assert not falsely & truly, explained(result)
    return result


def check_case(case, folder, *flags, compiler=None):
    source = f"cases/{case}"
    kind, *expected = header(source, "expect")
    verdict = header(source, "verdict") or ["no-false-sharing"]
    program = build(source, folder, *flags, compiler=compiler)
    if "never-concurrent" in verdict:
        run([program], under_agent(folder / "as-is"), check=True)
    else:
        record([program], folder / "as-is")
    result = consistent_report(folder / "as-is")
    if kind in ("false-sharing", "true-sharing"):
        matching = findings(result, kind)
        assert 1 <= len(matching) <= 2, explained(result)
        assert set(expected) <= names(matching[0]), explained(result)
        assert len({t["tid"] for a in matching[0]["accesses"] for t in a["threads"]}) >= 2
    if kind == "false-sharing":
        assert_verdict(result, "false-sharing")
        record([build(source, folder, "-DFIXED", *flags, compiler=compiler)], folder / "fixed")
        assert_verdict(consistent_report(folder / "fixed"), "no-false-sharing")
    elif kind == "cheap" and findings(result):
        assert sum(f["cpu_share"] for f in findings(result)) <= CHEAP_SHARE, explained(result)
    else:
        assert_verdict(result, *verdict)


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    check_case(case, tmp_path)


@pytest.mark.parametrize("case, compiler, flags", [
    ("pos_config_beside_counter.c", "gcc", "-O0"),
    ("pos_pointer_chase.c", "gcc", "-O0 -gdwarf-4"),
    ("pos_mutex_pool.c", "gcc", "-O3 -no-pie -fno-pie"),
    ("pos_heap_neighbours.c", "gcc", "-Os -fno-omit-frame-pointer"),
    ("pos_true_and_false.c", "clang", "-O2"),
    ("pos_library_global.c", "clang", "-O1 -gdwarf-4"),
    ("pos_counter_vector.cpp", "gcc", "-O0"),
    ("pos_counter_vector.cpp", "clang", "-O2"),
    ("pos_stack_struct.cpp", "clang", "-O0"),
    ("pos_inherited_fields.cpp", "clang", "-O3 -std=c++17"),
    ("pos_arena.c", "gcc", "-O0 -gdwarf-4"),
    ("pos_arena.c", "clang", "-O2"),
    ("pos_heap_mutexes.c", "clang", "-O1"),
    ("pos_worker_stack.c", "clang", "-O2"),
    ("pos_fork_scoreboard.c", "gcc", "-O3 -flto"),
    ("pos_batches_of_jobs.c", "gcc", "-O1 -gsplit-dwarf"),
])
def test_case_built_another_way(case, compiler, flags, tmp_path):
    check_case(case, tmp_path, *flags.split(), compiler=compiler)


def test_shares_stay_right_after_sampling_slows_down(tmp_path):
    source = (TESTS / "cases/pos_twin_statics.c").read_text()
    (tmp_path / "long.c").write_text(source.replace("40000000", "400000000"))
    record([build(tmp_path / "long.c", tmp_path, f"-I{TESTS}/cases")], tmp_path / "out")
    result = report(tmp_path / "out")
    assert result["summary"]["samples"] > 2000 and findings(result)[0]["cpu_share"] > 0.8


def test_a_virtual_base_is_not_named_as_the_vtable_pointer(tmp_path):
    record([build("cases/pos_virtual_base.cpp", tmp_path)], tmp_path / "out")
    accesses = findings(report(tmp_path / "out"))[0]["accesses"]
    assert all(a["op"] == "read" for a in accesses if "_vptr" in (a["variable"] or ""))


def test_samples_show_a_crowd_that_watchpoints_miss(tmp_path):
    program = build("cases/pos_many_threads.c", tmp_path)
    record([program], None, under_agent(tmp_path / "out", watchpoints="false"))
    [finding] = findings(report(tmp_path / "out"))
    assert finding["shown_by"] == "samples" and "hits" in names(finding)
