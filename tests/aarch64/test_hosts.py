"""The agent must not change what its host does, on AArch64 either."""
import pytest

from machine import build_for_arm, run_on_arm, with_agent
from support import TESTS, report

HOSTS = sorted(path.name for path in (TESTS / "hosts").glob("*.c*") if path.name[0] != ".")


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    """One boot serves all the hosts that were selected."""
    folder = tmp_path_factory.mktemp("hosts")
    commands = ["set +e"]
    for host in (item.callspec.params["host"] for item in request.session.items
                 if item.originalname == "test_host"):
        program = build_for_arm(f"hosts/{host}", folder)
        for name, command in (("plain", program), ("loaded", with_agent(folder, program, host))):
            output = f"results/{host}.{name}"
            commands.append(f"{command} >{output}; echo status $? >>{output}")
    return run_on_arm(folder, commands)


@pytest.mark.parametrize("host", HOSTS)
def test_host(host, results):
    expected = (results / f"{host}.plain").read_text()
    assert "FAILED" not in expected and "status 127" not in expected
    assert (results / f"{host}.loaded").read_text() == expected
    if not host.startswith("tiny_"):  # these leave the agent no room to record
        assert report(results / host)["summary"]["samples"] > 0
