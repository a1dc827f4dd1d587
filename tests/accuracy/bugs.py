"""The planted bugs. A new one takes an entry in BUGS and a program in drivers/.

A driver should run for 0.5 to 1.5 s, keep two CPUs busy, and fail if its result is wrong.
"""
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Sequence

from libraries import Edit, Library

# The verdicts may be tuned on the first set, and never on the second.
SetName = Literal["development", "held-out"]


@dataclass(frozen=True)
class Bug:
    driver: str
    set_name: SetName
    library: Library
    edits: Sequence[Edit]
    data: str  # a pattern for the variables that the padding keeps apart
    code: str  # and for the functions or files that use them, where the report names no variable

    @property
    def name(self) -> str:
        return Path(self.driver).stem


CROSSBEAM = Library(
    ["librust-cfg-if-dev", "librust-crossbeam-utils-dev", "librust-crossbeam-queue-dev"],
    crates=["cfg-if", "crossbeam-utils", "crossbeam-queue"])
TBB = Library(["libtbb-dev"])
CONCURRENCY_KIT = Library(["libck-dev"])
MOODYCAMEL = Library(["libreaderwriterqueue-dev"])
CUCKOO = Library(["libcuckoo-dev"])
ATOMIC_QUEUE = Library(["libatomic-queue-dev"])
XENIUM = Library(["libxenium-dev"])

BUGS = [
    Bug("crossbeam_array_queue.rs", "development", CROSSBEAM,
        [Edit("crossbeam-utils-*/src/cache_padded.rs", r"repr\(align\(\d+\)\)", "repr(align(1))",
              count=4)],
        data=r"\b(head|tail)\b", code=r"array_queue\.rs"),
    Bug("tbb_thread_specific.cpp", "development", TBB,
        [Edit("oneapi/tbb/enumerable_thread_specific.h", r"padded<(ets_element<T>)>", r"\1")],
        data=r"Totals|ets_element|of_base", code=r"^count\b"),
    Bug("tbb_concurrent_queue.cpp", "development", TBB,
        [Edit("oneapi/tbb/detail/_concurrent_queue_base.h", r"alignas\(max_nfs_size\) ", count=4)],
        data=r"concurrent_queue_rep<.*>::(head|tail)_counter", code=r"/concurrent_queue\.h"),
    Bug("ck_ring.c", "development", CONCURRENCY_KIT,
        [Edit("ck_ring.h", r"char _?pad\[CK_MD_CACHELINE.*\];", count=2)],
        data=r"^ring\b", code=r"^ck_pr_"),
    Bug("moodycamel_reader_writer.cpp", "development", MOODYCAMEL,
        [Edit("readerwriterqueue/readerwriterqueue.h", r"char cachelineFiller\d?\[.*\];", count=3)],
        data=r"\b(front|tail|localFront|localTail|frontBlock|tailBlock)\b",
        code=r"weak_atomic"),
    Bug("crossbeam_sharded_lock.rs", "held-out", CROSSBEAM,
        [Edit("crossbeam-utils-*/src/cache_padded.rs", r"repr\(align\(\d+\)\)", "repr(align(1))",
              count=4)],
        data=r"\b(Shard|shards|RwLock)\b", code=r"ShardedLock|/sharded_lock\.rs|rwlock"),
    Bug("cuckoo_striped_locks.cpp", "held-out", CUCKOO,
        [Edit("libcuckoo/cuckoohash_map.hh", r"LIBCUCKOO_ALIGNAS\(64\) ")],
        data=r"spinlock|\block_\b", code=r"spinlock|atomic_flag"),
    Bug("tbb_speculative_mutex.cpp", "held-out", TBB,
        [Edit("oneapi/tbb/detail/_rtm_mutex.h", r"alignas\(max_nfs_size\) ")],
        data=r"^branch_locks\b", code=r"rtm_mutex"),
    Bug("atomic_queue_blocking.cpp", "held-out", ATOMIC_QUEUE,
        [Edit("atomic_queue/atomic_queue.h",
              r"alignas\(CACHE_LINE_SIZE\) (std::atomic<unsigned> tail_)", r"\1")],
        data=r"\b(head|tail)_\b", code=r"AtomicQueueCommon<.*>::(push|pop)\b"),
    Bug("xenium_left_right.cpp", "held-out", XENIUM,
        [Edit("xenium/left_right.hpp", r"alignas\(64\) ")],
        data=r"\blimits\b|left_right<|read_indicator", code=r"left_right<|/left_right\.hpp"),
    Bug("ck_fifo.c", "held-out", CONCURRENCY_KIT,
        [Edit("ck_fifo.h", r"char pad\[CK_MD_CACHELINE - sizeof\(struct ck_fifo_spsc_entry.*\];")],
        data=r"^fifo\b", code=r"^ck_(pr|fifo)_"),
]
