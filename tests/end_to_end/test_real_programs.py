"""Programs that other people wrote."""
import random

import pytest

from support import findings, need, record, report, run, under_agent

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
    assert result["summary"]["samples"] > 100 and not findings(result)


@pytest.mark.parametrize("test", ["cpu", "threads"])
def test_sysbench_raises_no_alarm(test, tmp_path):
    need("sysbench")
    done = run(["sysbench", test, "--threads=2", "--time=1", "run"], under_agent(tmp_path))
    assert done.returncode == 0 and "total number of events" in done.stdout
    result = report(tmp_path)
    assert result["summary"]["samples"] > 100
    # The threads test has an unpadded array of mutexes, which does cost it a percent or so.
    assert sum(finding["cpu_share"] for finding in findings(result)) < 0.05
