"""Doing what the advice says, where it says, removes the finding."""
import re
import shutil

import pytest

from support import TESTS, build, findings, record, report

pytestmark = pytest.mark.usefixtures("sampling")
PLACE = r"\S+:(\d+)"


def align(lines, advice):
    word = "alignas(64)" if "alignas" in advice else re.search(r"__attribute__\S+", advice)[0]
    for name, number in re.findall(rf"on (\w+) at {PLACE}", advice):
        assert name in lines[int(number) - 1]
        lines[int(number) - 1] = f"{word} {lines[int(number) - 1]}"


def align_rust_struct(lines, advice):
    name = re.search(r"Pad struct \S*?(\w+) from", advice)[1]
    lines.insert(lines.index(f"struct {name} {{"), "#[repr(align(64))]")


def wrap_rust_field(lines, advice):
    name = re.search(r"wrapper on (\w+)", advice)[1]
    lines[:] = [re.sub(rf"{name}: (\w+)", rf"{name}: Aligned<\1>", line)
                .replace(f".{name}.", f".{name}.0.") for line in lines]
    lines.append("#[derive(Default)] #[repr(align(64))] struct Aligned<T>(T);")


def allocate_aligned(lines, advice):
    for size, number in re.findall(rf"aligned_alloc\(64, (\d+)\) at {PLACE}", advice):
        lines[int(number) - 1] = re.sub(r"= .*;", f"= aligned_alloc(64, {size});",
                                        lines[int(number) - 1])
    lines[:] = [line.replace("if (PLACED(p, q))", "if (1)") for line in lines]


def move_readers_up(lines, advice):
    readers, struct = re.search(r"fields (.*) together, to the top of (struct \w+)",
                                advice).groups()
    align(lines, advice)
    top = next(i for i, line in enumerate(lines) if line.startswith(f"{struct} {{"))
    for name in readers.split(", "):
        declaration = next(line for line in lines[top:] if f" {name};" in line)
        lines.remove(declaration)
        lines.insert(top + 1, declaration)


def accumulate_locally(lines, advice):
    index = int(re.search(rf"local variable at {PLACE}", advice)[1]) - 1
    element, term = re.match(r"\s*(.*) \+= (.*);", lines[index]).groups()
    lines[index - 1] = "uint64_t sum = 0;" + lines[index - 1]
    lines[index] = f"sum += {term}; {element} += sum;"


def wrap_elements(lines, advice):
    index = int(re.search(rf"each element of the array at {PLACE}", advice)[1]) - 1
    element, name, length = re.search(r"(\w+) (\w+)(\[\d+\])", lines[index]).groups()
    lines[:] = [re.sub(rf"{name}\[\w+\]", r"\g<0>.value", line) for line in lines]
    lines[index] = f"struct {{ alignas(64) {element} value; }} {name}{length} = {{0}};"


def round_addresses_up(lines, advice):
    lines[:] = [line.replace("GRAIN = 16", "GRAIN = 64") for line in lines]


@pytest.mark.parametrize("case, words, edit", [
    ("pos_carved_structs.c", "round each address up to a multiple of 64", round_addresses_up),
    ("pos_config_beside_counter.c", "on requests_served .* from 64 to 128 bytes", align),
    ("pos_queue_array.c", "alignas.64. on taken ", align),
    ("pos_two_lines.c", "on read_retries .* on write_retries", align),
    ("pos_arena_with_header.c", "Pad struct tally from 16 to 64 bytes", align),
    ("pos_twin_statics.c", "on calls at .* and on calls at", align),
    ("pos_true_and_false.c", "on east_handled .* on west_handled .* to 192 bytes", align),
    ("pos_mutex_pool.c", "Pad struct stripe from 40 to 64 bytes.* from 320 to 512 bytes", align),
    ("pos_counter_vector.cpp", "Pad struct WorkerStats from 8 to 64 bytes", align),
    ("pos_shared_ptr_count.cpp", "Pad struct Rules from 8 to 64 bytes", align),
    ("pos_trailing_bit_field.c", "__attribute__..aligned.64... on hops", align),
    ("pos_two_bases.cpp", "alignas.64. on received ", align),
    ("pos_new_objects.cpp", "Pad struct .* Pad struct .* whole cache lines from new", align),
    ("pos_rust_slots.rs", "Slot from 8 to 64 bytes: #.repr.align.64...", align_rust_struct),
    ("pos_rust_fields.rs", "#.repr.align.64... wrapper on frames_", wrap_rust_field),
    ("pos_adjacent_globals.c", "Start each of these variables.* at most 126 bytes", align),
    ("pos_heap_neighbours.c", "128 bytes in all, where it took 24", allocate_aligned),
    ("pos_read_mostly.c", "Move the read-mostly fields seed, mask together", move_readers_up),
    ("pos_heap_sums.c", "Accumulate in a local variable.* costs no memory", accumulate_locally),
    ("pos_omp_stack_array.c", "Wrap each element.* from 128 to 1024 bytes", wrap_elements),
])
def test_following_the_advice(case, words, edit, tmp_path):
    record([build(f"cases/{case}", tmp_path)], tmp_path / "before")
    finding = findings(report(tmp_path / "before"))[0]
    assert re.search(words, finding["advice"])
    assert 1 <= finding["gain"]["low"] <= finding["gain"]["high"] <= 2 * finding["gain"]["low"]

    # One case checks that its variables are neighbours, which the edit is meant to end.
    lines = (TESTS / "cases" / case).read_text().replace("#ifndef FIXED", "#if 0").splitlines()
    edit(lines, finding["advice"])
    (tmp_path / case).write_text("\n".join(lines))
    shutil.copy(TESTS / "cases/case.h", tmp_path)
    record([build(tmp_path / case, tmp_path)], tmp_path / "after")
    after = report(tmp_path / "after")
    assert after["summary"]["samples"] > 0 and not findings(after)


def test_padding_is_not_advised_for_true_sharing(tmp_path):
    record([build("cases/neg_shared_atomic.c", tmp_path)], tmp_path / "out")
    [finding] = report(tmp_path / "out")["findings"]
    assert finding["advice"].startswith("Padding cannot help") and finding["gain"] is None


def test_two_reports_agree(counters_recording):
    assert report(counters_recording) == report(counters_recording)
