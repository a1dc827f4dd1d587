"""`report --format html`, as Chromium shows it."""
import json
import os
import re
import shutil
import subprocess

import pytest

from browser import DOWN, END, ENTER, HOME, LEFT, RIGHT, TAB, chromium
from support import TESTS, linesman
from test_perf_data import FAR, HEAP, Program

STATEMENT = "__atomic_fetch_add(&meters.requests"
MARKUP = "<img src=x onerror=\"document.title='run'\">&amp;</script><!--<script>@@data@@"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("meters"))


def page_of(recording, folder, *options):
    done = linesman("report", "--format", "html", *options, recording)
    assert done.returncode == 0, done.stderr
    page = folder / "report.html"
    page.write_text(done.stdout, encoding="utf-8")  # which fails unless it was valid
    return page


def generated_page(data, folder, *options):
    return page_of(data.write(folder / "perf.data"), folder, *options)


def data_of(page):
    return json.loads(re.search(r'id="report">(.*?)</script>', page.read_text("utf-8"))[1])


def crowd(program, threads):
    """Each four threads share a line. The first half of them stop early."""
    data, time = program.start(), 0
    data.map(7, HEAP, 1 << 20)
    for number in range(threads):
        data.fork(7, 7, 1000 + number, 1)
        data.name(7, 1000 + number, f"worker-{number}", time=2)
    for turn in range(6):
        for first in range(0 if turn < 4 else threads // 2, threads, 4):
            for number in [*range(first, first + 4)] * 3:
                program.add(data, time := time + 1, 1000 + number, "count_request",
                            HEAP + 16 * number, FAR)
    return data


@pytest.fixture(scope="module")
def meters_page(program, tmp_path_factory):
    return generated_page(program.contend(program.start()), tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="module")
def crowd_page(program, tmp_path_factory):
    return generated_page(crowd(program, 256), tmp_path_factory.mktemp("crowd"))


def test_a_finding_has_every_part(browser, meters_page):
    browser.open(meters_page)
    assert "False sharing" in browser.texts("h1")[0]
    assert "alignas(64) on replies" in browser.texts(".advice")[0]
    assert browser.texts("h3") == ["Cache line", "Struct", "Code", "Timeline", "Thread by thread"]
    assert browser.texts(".picture .label")[2:] == ["front 8", "back 9"]
    assert browser.value("[...document.querySelectorAll('.track .mark')].map(e => "
                         "[e.textContent, e.style.gridColumn])") == [["W", "1 / span 8"],
                                                                     ["r", "9 / span 8"]]
    assert "long int replies;88back 9" in browser.texts("tr")
    assert any(STATEMENT in line for line in browser.texts("pre mark"))
    text = browser.value("document.body.innerText")
    assert "Share of sampled latency" in text
    assert not re.search("CPU time|null|undefined|NaN", text)


def test_a_real_recording_shows_the_optional_parts(browser, counters_recording, tmp_path):
    page = page_of(counters_recording, tmp_path, "--latent", "--by", "type")
    browser.open(page)
    browser.unfold()
    assert {"Latent", "Totals by type"} <= set(browser.texts("h2"))
    assert "CPU time" in browser.texts("dt")
    assert not re.search("null|undefined|NaN", browser.value("document.body.innerText"))


def test_paths_and_metrics_are_shown(browser, meters_page, tmp_path):
    text, data = meters_page.read_text("utf-8"), data_of(meters_page)
    data["findings"][0]["metric_facts"] = [["stalls", "12.5 cycles"]]
    data["findings"][0]["accesses"][0]["paths"] = [
        {"evidence": "recorded", "share": 1, "steps": [{"text": "main calls count_request"}]}]
    page = tmp_path / "edited.html"
    page.write_text(re.sub(r'(?<=id="report">).*?(?=</script>)', lambda _: json.dumps(data), text))
    browser.open(page)
    assert "stalls12.5 cycles" in browser.texts(".facts div")
    assert browser.texts(".steps li") == ["main calls count_request"]


@pytest.mark.parametrize("samples, verdict", [(0, "Cannot tell"), (1000, "No false sharing")])
def test_a_report_without_findings_says_why(browser, program, tmp_path, samples, verdict):
    data = program.start()
    for time in range(samples + 2):
        program.add(data, time, 8 + time % 2, "count_request", HEAP + time % 2 * 4096)
    page = generated_page(data, tmp_path)
    browser.open(page)
    assert verdict in browser.texts("h1")[0]
    assert data_of(page)["summary"]["explanation"] in browser.texts("header p")
    assert browser.texts("h2") == ["The recording"]


def test_the_timeline_and_the_matrix_cover_every_line(crowd_page):
    data = data_of(crowd_page)
    [finding] = data["findings"]
    rows, share = finding["matrix"]["rows"], pytest.approx(finding["cpu_share"], rel=0.01)
    assert (finding["cache_lines"], len(finding["pictures"]), len(rows)) == (64, 8, 256)
    assert sum(finding["timeline"]) == share and sum(map(sum, rows)) == share
    assert all(lost <= whole for lost, whole in zip(finding["timeline"], data["timeline"]))
    assert all((cell > 0) == (a != b and a // 4 == b // 4)
               for a, row in enumerate(rows) for b, cell in enumerate(row))


def test_the_timeline_shows_when(program, tmp_path):
    data = program.contend(program.start())
    for time in range(1000, 2000):
        program.add(data, time, 8 + time % 2, "set_replies", HEAP + time % 2 * 4096)
    [finding] = data_of(generated_page(data, tmp_path))["findings"]
    assert all(finding["timeline"][:29]) and not any(finding["timeline"][31:])


def test_the_cheapest_of_very_many_threads_share_a_row(program, tmp_path):
    [finding] = data_of(generated_page(crowd(program, 520), tmp_path))["findings"]
    matrix = finding["matrix"]
    assert (len(matrix["threads"]), matrix["others"], len(matrix["rows"])) == (512, 8, 513)
    assert sum(map(sum, matrix["rows"])) == pytest.approx(finding["cpu_share"], rel=0.01)


def tab_to(browser, selector):
    for _ in range(40):
        browser.press(TAB)
        if browser.value("document.activeElement.matches(arguments[0])", selector):
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_the_keyboard_reaches_any_pair_of_256_threads(browser, crowd_page):
    browser.open(crowd_page)
    tab_to(browser, "details:not([open]) > summary")
    browser.press(ENTER)
    assert browser.value("document.activeElement.parentNode.open")
    tab_to(browser, ".timeline")
    browser.press(HOME)
    assert browser.texts("output")[0].startswith("0 ms to")
    tab_to(browser, ".map")
    browser.press(HOME, DOWN, DOWN, RIGHT)
    assert re.fullmatch(r"worker-2 1002 loses 0\.\d+% to worker-1 1001", browser.texts("output")[1])
    browser.press(END, LEFT, LEFT, LEFT, LEFT)
    assert browser.texts("output")[1] == "worker-255 1255 loses 0% to worker-251 1251"
    assert "worker-255 1255" in browser.texts(".matrix th")
    assert browser.value("document.querySelector('canvas').clientWidth") >= 512


def test_it_fits_a_phone_in_light_and_dark(browser, crowd_page):
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.open(crowd_page, width=360, scheme=scheme)
        browser.unfold()
        assert browser.value("document.documentElement.scrollWidth") <= 360
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_nothing_is_fetched_and_nothing_can_be(browser, meters_page):
    browser.open(meters_page)
    browser.unfold()
    assert browser.requests() == [meters_page.as_uri()]
    assert browser.value("""new Promise(done => {
        document.addEventListener('securitypolicyviolation', e => done(e.effectiveDirective));
        new Image().src = arguments[0];
    })""", (meters_page.parent / "absent.png").as_uri()) == "img-src"
    assert "Content Security Policy" in browser.messages()[0]


def copy_of_meters(program, folder, name="meters.c", change=lambda text: text):
    """Builds it by a relative name. Its code and data are where the original's are."""
    source = folder / "src" / name
    source.parent.mkdir()
    source.write_bytes(change((TESTS / "programs/meters.c").read_bytes()))
    subprocess.run(["gcc", "-O2", "-g", "-fcf-protection=none", f"src/{name}", "-o", "meters"],
                   cwd=folder, check=True)
    return source, program.start(folder / "meters")


def test_hostile_names_stay_text(browser, program, tmp_path):
    comment = b"); // " + MARKUP.encode() + b"\x1b[31m\xff"
    _, data = copy_of_meters(program, tmp_path, "<b id='x'>\x1b\udcff.c",
                             lambda text: text.replace(b"RELAXED);", b"RELAXED" + comment))
    binary = tmp_path / "meters"
    binary.write_bytes(binary.read_bytes().replace(b"requests", b"<u>\"'\xff<u")
                       .replace(b"count_request", b"</script><u>'"))
    data.name(7, 8, b"</script><u>\"'", time=3)
    data.name(7, 9, b"\x1b[2J\xff\xe2\x80\xae", time=3)
    page = generated_page(program.contend(data), tmp_path)
    browser.open(page)
    browser.unfold()
    assert browser.texts(".picture .label")[2:] == ["</script><u>\"' 8", "?[2J\ufffd? 9"]
    assert any(MARKUP + "?[31m\ufffd" in line for line in browser.texts("pre mark"))
    assert "</script><u>' <b id='x'>?\ufffd.c:11" in browser.texts("summary code")
    assert "meters.<u>\"'\ufffd<u" in browser.texts("h2")[0]
    assert browser.texts("img, b, u") == [] and len(browser.texts("script")) == 2
    assert browser.requests() == [page.as_uri()] and b"\x1b" not in page.read_bytes()


def replace_keeping_time(source, make):
    status = source.stat()
    text = source.read_bytes()
    source.unlink()
    make(text)
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("fault", ["none", "unwanted", "newer", "large", "binary", "pipe", "short",
                                   "missing"])
def test_source_comes_only_from_the_text_that_was_compiled(program, tmp_path, fault):
    source, data = copy_of_meters(program, tmp_path)
    changes = {"large": lambda text: source.write_bytes(text + b"\n" * (4 << 20)),
               "binary": lambda text: source.write_bytes(text + b"\0"),
               "pipe": lambda text: os.mkfifo(source),
               "short": lambda text: source.write_bytes(text[:200])}
    if fault in changes:
        replace_keeping_time(source, changes[fault])
    elif fault == "newer":
        os.utime(source, (0, (tmp_path / "meters").stat().st_mtime + 5))
    elif fault == "missing":
        shutil.rmtree(source.parent)
    page = generated_page(program.contend(data), tmp_path, *["--no-source"] * (fault == "unwanted"))
    [finding] = data_of(page)["findings"]
    assert [bool(access.get("excerpt")) for access in finding["accesses"]] == [fault == "none"] * 2
    assert (STATEMENT in page.read_text("utf-8")) == (fault == "none")


def test_a_library_header_is_never_quoted(program, tmp_path):
    _, data = copy_of_meters(program, tmp_path, change=lambda text: text.replace(
        b"void count_request", b'#line 30 "/usr/include/stdio.h"\nvoid count_request'))
    [finding] = data_of(generated_page(program.contend(data), tmp_path))["findings"]
    assert [(access["file"], access["excerpt"]) for access in finding["accesses"]] == [
        ("/usr/include/stdio.h", None)] * 2
