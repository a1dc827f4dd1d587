"""Writes perf.data files with generated samples, for the hardware that the tests do not have."""
import struct

FIELDS = {"ip": 0, "tid": 1, "time": 2, "addr": 3, "read": 4, "callchain": 5, "id": 6, "cpu": 7,
          "period": 8, "branches": 11, "weight": 14, "source": 15, "identifier": 16, "physical": 19}
MEMORY = "identifier ip tid time addr cpu period weight source physical"
SAMPLE_ID_ALL, PRECISE, MMAP_DATA = 1 << 18, 2 << 15, 1 << 17
KERNEL, USER, EXACT_IP = 1, 2, 1 << 14
GROUP_WITH_TIMES_AND_IDS = 15
CPUS, BLOCK = 8, 1 << 30  # two nodes, each with four CPUs and a block of memory

LEVELS = dict(zip("NA HIT MISS L1 LFB L2 L3 LOC_RAM REM_RAM1 REM_RAM2 REM_CCE1 REM_CCE2 IO UNC"
                  .split(), range(5, 19)))
BITS = {**LEVELS, "NO_OP": 0, "LOAD": 1, "STORE": 2, "PREFETCH": 3, "SNOOP_NONE": 20,
        "SNOOP_HIT": 21, "SNOOP_MISS": 22, "HITM": 23, "LOCKED": 25, "REMOTE": 37, "FORWARD": 38,
        "PEER": 39, "BLOCK_DATA": 41, "BLOCK_ADDRESS": 42, "ONE_HOP": 43}


def source(names):
    return sum(1 << BITS[name] for name in set(names.split()))


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text, size=8):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(size - len(data) % size)


def string(text):
    return struct.pack("<I", len(padded(text, 64))) + padded(text, 64)


def record(kind, content, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(content)) + content


class PerfData:
    def __init__(self, fields=MEMORY, attribute_size=128, architecture="x86_64"):
        self.fields = fields.split()
        self.attribute_size = attribute_size
        self.architecture = architecture
        self.events, self.records, self.extra_features = [], [], {}

    def event(self, name, kind=4, config=0, period=1000, flags=PRECISE, branch_filter=0):
        """Returns its id."""
        sample_type = sum(1 << FIELDS[field] for field in self.fields)
        attributes = struct.pack(
            "<II5Q24xQ", kind, self.attribute_size, config, period, sample_type,
            GROUP_WITH_TIMES_AND_IDS if "read" in self.fields else 0,
            flags | SAMPLE_ID_ALL | MMAP_DATA, branch_filter)
        self.events.append((name, attributes.ljust(256, b"\0")[:self.attribute_size]))
        return len(self.events)

    def side_record(self, kind, content, pid, time=0, misc=USER):
        trailer = {"tid": pid | pid << 32, "time": time, "id": 1, "cpu": 0, "identifier": 1}
        self.records.append(record(
            kind, content + words(*(v for k, v in trailer.items() if k in self.fields)), misc))

    def name(self, pid, tid, name, time=0, is_exec=False):
        self.side_record(3, struct.pack("<II", pid, tid) + padded(name), pid, time, is_exec << 13)

    def fork(self, parent, pid, tid, time):
        self.side_record(7, struct.pack("<4IQ", pid, parent, tid, parent, time), pid, time, 0)

    def map(self, pid, start, size, path="//anon", offset=0, code=False, inode=0, shared=False,
            time=0):
        content = struct.pack("<II3QII2QII", pid, pid, start, size, offset, 0, bool(inode), inode,
                              0, 5 if code else 3, 1 if shared else 2)
        self.side_record(10, content + padded(str(path)), pid, time, USER | (not code) << 13)

    def update(self, event, kind, data):
        self.records.append(record(78, words(kind, event) + data))

    def end_round(self):
        self.records.append(record(68, b""))

    def sample(self, event, pid, tid, misc=USER | EXACT_IP, **values):
        values = {"identifier": event, "id": event, "tid": pid | tid << 32, "period": 1000,
                  **values}
        order = ("identifier ip tid time addr id cpu period read callchain branches weight source "
                 "physical").split()
        parts = [values.get(field, 0) for field in order if field in self.fields]
        self.records.append(record(9, b"".join(
            words(*part) if isinstance(part, list) else words(part) for part in parts), misc))

    def features(self):
        names = struct.pack("<II", len(self.events), self.attribute_size) + b"".join(
            attributes + struct.pack("<I", 1) + string(name) + words(number)
            for number, (name, attributes) in enumerate(self.events, 1))
        nodes = struct.pack("<I", 2) + b"".join(
            struct.pack("<I2Q", node, BLOCK, BLOCK) + string(cpus)
            for node, cpus in enumerate(["0-3", "4-7"]))
        memory = words(1, BLOCK, 2) + b"".join(words(node, 2, 2, 1 << node) for node in range(2))
        return dict(sorted({6: string(self.architecture), 7: struct.pack("<II", CPUS, CPUS),
                            12: names, 14: nodes, 22: memory, **self.extra_features}.items()))

    def piped(self, ids_by_cpu=1):
        """With several ids for each event, those of the next CPU follow the last event's."""
        count = len(self.events)
        return b"".join([
            b"PERFILE2", words(16),
            *(record(64, attributes + words(*range(number, count * ids_by_cpu + 1, count)))
              for number, (_, attributes) in enumerate(self.events, 1)),
            *(record(80, words(feature) + padded(data))
              for feature, data in self.features().items()), *self.records])

    def write_parts(self, path, parts):
        """As `perf record --threads` does. Each part is a list of records."""
        path.mkdir()
        self.write(path / "data")
        for number, records in enumerate(parts):
            (path / f"data.{number}").write_bytes(b"".join(records))
        return path

    def write(self, path):
        count, features, data = len(self.events), self.features(), b"".join(self.records)
        entry_size = self.attribute_size + 16
        entries_at = 104 + 8 * count
        data_at = entries_at + entry_size * count
        table, place = b"", data_at + len(data) + 16 * len(features)
        for content in features.values():
            table += words(place, len(content))
            place += len(content)
        path.write_bytes(b"".join([
            b"PERFILE2", words(104, entry_size, entries_at, entry_size * count, data_at, len(data),
                               0, 0, sum(1 << feature for feature in features), 0, 0, 0),
            words(*range(1, count + 1)),
            *(attributes + words(104 + 8 * i, 8) for i, (_, attributes) in enumerate(self.events)),
            data, table, *features.values()]))
        return path
