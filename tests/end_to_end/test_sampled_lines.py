"""Verdicts from hardware samples alone, where they are few, or lack their sizes."""
import random

import pytest

from perf_data import PerfData, source
from support import findings, report

CODE, HEAP = 0x400000, 0x10000000


def judge(folder, access, threads=2, samples=8000, seed=1, next_thread=None):
    """`access` gives a thread's next offset from HEAP, its instruction's number and its CPU."""
    choice, data = random.Random(seed), PerfData()
    data.event("ibs_op//", kind=11)
    data.map(7, CODE, 0x10000, "/no/such/server", code=True, inode=7)
    for time in range(1, samples):
        thread = next_thread(time, choice) if next_thread else choice.randrange(threads)
        loads = choice.randrange(2)
        offset, instruction, cpu = access(thread, choice)
        data.sample(1, 7, 8 + thread, time=time * 100_000, ip=CODE + 16 * instruction + 4 * loads,
                    addr=HEAP + offset, cpu=cpu, weight=200 * loads,
                    source=source("LOAD HIT L3 HITM" if loads else "STORE MISS L1"))
    return report(data.write(folder / "data"))


def false_share(result):
    return sum(finding["cpu_share"] for finding in findings(result))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lines, fields", [(80, 8), (200, 8), (400, 4), (800, 2)])
def test_many_truly_shared_lines_raise_no_alarm(tmp_path, lines, fields, seed):
    result = judge(tmp_path, lambda thread, choice: (
        64 * choice.randrange(lines) + 8 * choice.randrange(fields), 0, thread), seed=seed)
    assert not findings(result) and findings(result, "true-sharing")


def test_many_thinly_sampled_lines_add_up(tmp_path):
    assert false_share(judge(tmp_path, lambda thread, choice: (
        64 * choice.randrange(800) + 8 * thread, 0, thread))) > 0.5


def test_a_falsely_shared_line_does_not_vouch_for_others(tmp_path):
    [finding] = findings(judge(tmp_path, lambda thread, choice: (
        8 * thread if choice.randrange(2) else 64 + 8 * choice.randrange(800), 0, thread)))
    assert finding["cache_lines"] == 1


@pytest.mark.parametrize("own_code", [False, True])
@pytest.mark.parametrize("threads, size", [(2, 4), (2, 1), (16, 4), (64, 1)])
def test_small_neighbours_are_found_without_the_binary(tmp_path, threads, size, own_code):
    assert false_share(judge(tmp_path, lambda thread, _: (size * thread, thread * own_code, thread),
                             threads)) > 0.7


def test_successive_pairs_of_threads_do_not_take_turns(tmp_path):
    def next_thread(time, choice):
        return time // 40 * 2 + (choice.randrange(8) == 0)
    result = judge(tmp_path, lambda thread, _: (8 * (thread % 2), 0, thread % 2), samples=2000,
                   next_thread=next_thread)
    assert false_share(result) > 0.3


def test_a_word_and_its_half_cannot_be_told_from_neighbours(tmp_path):
    def access(thread, choice):
        half = thread and choice.randrange(20) > 0
        return 4 * half, half, thread
    assert judge(tmp_path, access)["summary"]["verdict"] == "cannot-tell"


@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize("moving", [False, True])
def test_slots_for_each_cpu_are_false_sharing(tmp_path, size, moving):
    def access(thread, choice):
        cpu = choice.randrange(2) if moving else thread % 2
        return size * cpu, 0, cpu
    result = judge(tmp_path, access, threads=4)
    assert false_share(result) > 0.9 and not findings(result, "true-sharing")


def test_slots_that_several_cpus_use_are_true_sharing(tmp_path):
    result = judge(tmp_path, lambda thread, _: (8 * (thread % 2), 0, thread), threads=4)
    assert not findings(result) and findings(result, "true-sharing")
