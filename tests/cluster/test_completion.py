"""Completion as a shell gets it: through the real kubectl."""

import pytest

from tests.support import build
from tests.support.api import environment


@pytest.mark.parametrize("installer", ["pip", "krew"])
def test_kubectl_completes_commands_flags_and_names(api, tmp_path, installer):
    api.create(build.node("worker-1"), build.pod("web-1", node="worker-1"))
    api.settle()
    env = {}
    if installer == "krew":
        script = tmp_path / "kubectl_complete-units"
        script.write_text(api.kubectl("units", "completion").stdout)
        script.chmod(0o755)
        env = {"PATH": f"{tmp_path}:{environment('')['PATH']}"}
    cases = {
        "no": "nodes",
        "nodes --sort": "--sort-by",
        "nodes --context t": "test",
        "pods -n kube-pu": "kube-public",
        "nodes wor": "worker-1",
        f"why -n {api.namespace} w": "web-1",
    }
    for typed, expected in cases.items():
        assert api.kubectl("__complete", "units", *typed.split(), env=env).stdout.splitlines() == [expected, ":4"]
