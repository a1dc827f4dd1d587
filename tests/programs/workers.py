"""Threads, and processes started in each way that Python has."""
import hashlib
import lzma
import multiprocessing
from concurrent.futures import ThreadPoolExecutor


def digest(number):
    data = lzma.compress(bytes([number]) * 2_000_000, preset=1)
    return hashlib.sha256(data * 10_000).hexdigest()[:4]


if __name__ == "__main__":
    with ThreadPoolExecutor(3) as threads:
        print("threads", "".join(threads.map(digest, range(6))))
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, "".join(pool.map(digest, range(4))))
