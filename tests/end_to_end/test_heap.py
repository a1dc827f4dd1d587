"""Heap blocks keep their allocation sites, though most go untracked, and never get a wrong one."""
import pytest

from support import (ALLOCATORS, LINESMAN, build, environment, find_library, findings, names,
                     record, report, run, text_report, under_agent)

pytestmark = pytest.mark.usefixtures("sampling")


def first_finding(program, folder, preload=""):
    record([LINESMAN, "record", "-o", folder / "out", program], None,
           environment(LD_PRELOAD=preload))
    return findings(report(folder / "out"))[0]


@pytest.mark.parametrize("allocator", [None, *ALLOCATORS])
@pytest.mark.parametrize("linked", [False, True])
def test_objects_from_new_are_attributed(allocator, linked, tmp_path):
    library = find_library(allocator) if allocator else ""
    flags = ["-Wl,--no-as-needed", library] if linked and library else ["-O0"] * linked
    program = build("programs/new_neighbours.cpp", tmp_path, *flags)
    finding = first_finding(program, tmp_path, "" if linked else library)
    assert {"new_upload_meter", "new_retry_meter"} <= names(finding)
    assert not any(access["allocation_inferred"] for access in finding["accesses"])


@pytest.mark.parametrize("allocator", [None, *ALLOCATORS])
def test_the_site_of_an_untracked_block_is_inferred_and_says_so(allocator, tmp_path):
    finding = first_finding(build("cases/pos_busy_site_late.c", tmp_path), tmp_path,
                            find_library(allocator) if allocator else "")
    assert {(access["allocated_by"][0], access["allocation_inferred"])
            for access in finding["accesses"]} == {("new_meter", True)}
    text = text_report(tmp_path / "out")
    assert "likely from new_meter" in text and "Give these heap blocks whole cache lines" in text


def test_two_sites_that_fit_an_untracked_block_leave_it_without_one(tmp_path):
    finding = first_finding(build("cases/pos_busy_site_late.c", tmp_path, "-g0"), tmp_path)
    assert all("heap block" in access["storage"] and not access["allocation"]
               for access in finding["accesses"])


@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize("allocator, release, acquire", [
    (ALLOCATORS[0], "sdallocx", "mallocx"), (ALLOCATORS[1], "tc_free_sized", "tc_malloc"),
    (ALLOCATORS[2], "mi_free", "mi_malloc")])
def test_a_block_that_the_allocators_own_function_freed_names_nothing(allocator, release, acquire,
                                                                      binding, tmp_path):
    program = build("programs/foreign_free.c", tmp_path, f"-DRELEASE={release}",
                    f"-DACQUIRE={acquire}", f"-Wl,-z,{binding}", find_library(allocator))
    assert "first_owner" not in names(first_finding(program, tmp_path))


def test_no_allocator_seems_to_be_there_that_is_not(tmp_path):
    (tmp_path / "weak.c").write_text("__attribute__((weak)) void sdallocx(void), mi_free(void);\n"
                                     "int main(void) { return sdallocx || mi_free; }")
    assert run([build(tmp_path / "weak.c", tmp_path)], under_agent(tmp_path)).returncode == 0
