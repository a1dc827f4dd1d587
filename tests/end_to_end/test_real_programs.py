"""Programs that other people wrote."""
import random

import pytest

from support import assert_verdict, findings, need, record, report, run

pytestmark = pytest.mark.usefixtures("sampling")


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    choice = random.Random(1)
    words = [choice.randbytes(choice.randint(1, 5)).hex() for _ in range(5000)]
    path = tmp_path_factory.mktemp("prose") / "prose"
    path.write_text(" ".join(choice.choices(words, k=2_000_000)))
    return path


@pytest.mark.parametrize("command", ["pigz -p2 -9", "xz -T2 -1", "zstd -T2 -12 -B2M"])
def test_compressors_give_the_same_bytes(command, prose, tmp_path):
    command = [*command.split(), "-c", prose]
    need(command[0])
    done = record(command, tmp_path, encoding="latin-1")
    assert done.stdout == run(command, encoding="latin-1").stdout
    assert "next: linesman report" in done.stderr
    result = report(tmp_path)
    assert result["summary"]["samples"] > 100
    assert_verdict(result, "no-false-sharing")


def sysbench_report(test, folder):
    need("sysbench")
    done = record(["sysbench", test, "--threads=2", "--time=1", "run"], folder)
    assert "total number of events" in done.stdout
    result = report(folder)
    assert result["summary"]["samples"] > 100
    return result


def test_sysbench_cpu_raises_no_alarm(tmp_path):
    assert_verdict(sysbench_report("cpu", tmp_path), "no-false-sharing")


def test_sysbench_threads_is_blamed_only_for_its_unpadded_mutexes(tmp_path):
    """They are eight of 40 bytes in one block. Whether the threads meet at the same mutex or at
    its neighbour varies from run to run."""
    result = sysbench_report("threads", tmp_path)
    verdicts = result["coverage"]["verdicts"]
    assert verdicts["true-sharing"]["lines"] + verdicts["false-sharing"]["lines"] > 0
    assert result["summary"]["verdict"] != "cannot-tell"
    assert all("heap block of 320 bytes" in access["storage"]
               for finding in findings(result) for access in finding["accesses"])
