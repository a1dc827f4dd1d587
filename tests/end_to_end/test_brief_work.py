"""Brief processes and threads leave little behind, and those that last are still recorded."""
import pytest

from support import (assert_verdict, build, findings, names, record, report, run, text_report,
                     under_agent)

pytestmark = pytest.mark.usefixtures("sampling")


def bytes_on_disk(folder):
    [recording] = [path for path in folder.iterdir() if not path.is_symlink()]
    return sum(path.stat().st_blocks for path in [recording, *recording.rglob("*")]) * 512


def test_a_program_that_keeps_running_on_one_thread_is_left_alone(tmp_path):
    busy = "awk 'BEGIN { while (i < 300000) i++ }'"
    run(["sh", "-c", f"for n in $(seq 20); do {busy}; done"], under_agent(tmp_path), check=True)
    assert 2 <= len(list(tmp_path.glob("*/process-*"))) <= 4


def test_it_is_recorded_all_the_same_when_it_starts_threads(tmp_path):
    program = build("programs/brief_threads.c", tmp_path)
    run(["sh", "-c", f"for n in 0 0 0 200; do {program} $n; done"], under_agent(tmp_path / "a"),
        check=True)
    assert report(tmp_path / "a")["summary"]["threads"] > 200
    assert "tracked only from its second thread on" in text_report(tmp_path / "a")
    run(["sh", "-c", f"for n in 2 0 0 0 200; do {program} $n; done"], under_agent(tmp_path / "b"),
        check=True)
    assert "tracked only from" not in text_report(tmp_path / "b")


def test_children_that_last_are_sampled_among_many_brief_ones(tmp_path):
    record([build("programs/late_child.c", tmp_path)], tmp_path / "out")
    assert "of_child" in names(findings(report(tmp_path / "out"))[0])
    assert len(list(tmp_path.glob("out/*/process-*"))) < 100


@pytest.mark.parametrize("kibibytes", [64, 256])
def test_max_size_bounds_the_disk_that_short_threads_take(kibibytes, tmp_path):
    run([build("programs/brief_threads.c", tmp_path), 1000],
        under_agent(tmp_path / "out", max_size=f"{kibibytes}K"), check=True)
    assert bytes_on_disk(tmp_path / "out") <= kibibytes * 1024
    assert report(tmp_path / "out")["summary"]["threads"] > kibibytes // 4


def test_a_report_is_not_clean_if_brief_children_did_much_of_the_work(tmp_path):
    record([build("programs/late_child.c", tmp_path, "-DFIXED", "-DBRIEF=5000")], tmp_path / "out")
    assert_verdict(report(tmp_path / "out"), "cannot-tell", "unsampled")


def test_a_late_child_with_threads_gets_no_stale_site(tmp_path):
    record([build("programs/late_threads.c", tmp_path)], tmp_path / "out")
    found = names(findings(report(tmp_path / "out"))[0])
    assert "first_owner" not in found
    assert "tracked only from its second thread on" in text_report(tmp_path / "out")
