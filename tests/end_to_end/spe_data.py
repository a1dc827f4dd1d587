"""Writes Arm SPE traces, and perf.data files that hold them. As a script, it seeds the fuzzers."""
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from perf_data import PerfData, record, string, words

NEOVERSE_N1, UNKNOWN_CORE = 0x413fd0c1, 0x481fd010
PMU_TYPE, PERIOD, NOBODY = 8, 4096, 2**32 - 1
TICK, SHIFT, ZERO = 40, 22, 5000  # a timer of 25 MHz
SWITCH_OUT, TRUNCATED = 1 << 13, 1
LOAD, STORE, BRANCH = b"\x49\x00", b"\x49\x01", b"\x4a\x01"
# A data source packet as Neoverse has it, and the events that go with that.
LEVELS = {"l1": (0, 0x16), "l2": (8, 0x1e), "peer": (9, 0x11e), "cluster": (10, 0x11e),
          "system": (11, 0x13e), "other cluster": (12, 0x11e), "remote": (13, 0x71e),
          "dram": (14, 0x31e)}


@dataclass
class Operation:
    time: int
    tid: int
    cpu: int
    ip: int
    address: int
    kind: bytes = LOAD
    level: str = "l1"
    latency: int = 30

    def packets(self, context=False, timestamp=True):
        source, events = LEVELS[self.level]
        kernel = self.ip >> 63
        return b"".join([
            b"\xb0", words(self.ip % 2**56 | (0xc0 if kernel else 0x80) << 56),
            struct.pack("<BI", 0x65, self.tid) if context else b"", self.kind,
            struct.pack("<BHBHBH", 0x52, events, 0x99, 3, 0x98, self.latency),
            b"\xb1" if self.kind == BRANCH else b"\xb2", words(self.address),
            b"\xb3" + words(self.address % 2**30 | 1 << 63) if self.kind != BRANCH else b"",
            bytes([0x43, source]) if self.kind == LOAD else b"", bytes(self.latency % 4),
            b"\x71" + words((self.time - ZERO) // TICK) if timestamp else b"\x01"])


class SpeData(PerfData):
    """As perf c2c record writes it, for one process."""

    def __init__(self, pid, processor=NEOVERSE_N1, version=1, architecture="aarch64"):
        super().__init__("identifier ip tid time addr cpu source physical",
                         architecture=architecture)
        self.pid = pid
        self.event("arm_spe_0//", kind=PMU_TYPE, period=PERIOD, flags=0)
        self.extra_features[9] = string(f"{processor if version == 1 else 0:#018x}")
        self.records.append(record(79, words(SHIFT, TICK << SHIFT, ZERO, 0, 2**56 - 1, 0x101)))
        description = words(PMU_TYPE, 1) if version == 1 else words(2, 4, PMU_TYPE, 8) + b"".join(
            words(0x1010101010101010, cpu, 3, processor, PMU_TYPE, 1024) for cpu in range(8))
        self.records.append(record(70, words(4) + description))

    def kernel_record(self, kind, content, tid, cpu, time, misc=0):
        self.records.append(
            record(kind, content + words(self.pid | tid << 32, time, cpu, 1), misc))

    def buffer(self, trace, cpu, tid=NOBODY):
        trace += bytes(-len(trace) % 8)
        index = tid % 8 if cpu == NOBODY else cpu
        self.records.append(
            record(71, words(len(trace), 0, 0) + struct.pack("<4I", index, tid, cpu, 0)) + trace)

    def trace(self, operations, threads_by="context", batch=200):
        """`threads_by` is context packets, or switches of a CPU, or of the process's threads."""
        running = {}
        for op in operations:
            before, running[op.cpu] = running.get(op.cpu, 0), op.tid
            if before != op.tid and threads_by == "cpu switches":
                self.kernel_record(15, struct.pack("<II", self.pid, op.tid), before, op.cpu,
                                   op.time - 2 * TICK, SWITCH_OUT)
            elif before != op.tid and threads_by == "thread switches":
                self.kernel_record(14, b"", op.tid, op.cpu, op.time - 2 * TICK)
        for cpu in sorted(running):
            own = [op.packets(threads_by == "context") for op in operations if op.cpu == cpu]
            for at in range(0, len(own), batch):
                self.buffer(b"".join(own[at:at + batch]), cpu)
        return self


if __name__ == "__main__":
    seeds = [Operation(10_000 + 400 * i, 7 + i % 2, i % 2, 0x401000, 0x600000 + i % 2 * 8, kind,
                       level)
             for i, level in enumerate(LEVELS) for kind in (LOAD, STORE, BRANCH)]
    if sys.argv[1] == "trace":
        Path(sys.argv[2]).write_bytes(b"".join(op.packets(context=True) for op in seeds))
    else:
        SpeData(7, version=2).trace(seeds, "cpu switches").write(Path(sys.argv[2]))
