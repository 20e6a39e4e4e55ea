import json
import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from kubectl_units import cli

settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=int(os.environ.get("UNITS_EXAMPLES", 200_000)), deadline=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kind", action="store_true", help="run the cluster tests on a new kind cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The published nodes are not ours to ship, so CI cannot install them.
    if report.skipped and os.environ.get("UNITS_NO_SKIPS") and "corpus" not in item.fixturenames:
        report.outcome, report.longrepr = "failed", f"a skip is a failure here: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch, tmp_path):
    """Keep every test away from the developer's own clusters."""
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def first(self):
        assert self.out, self.err
        return self.out.splitlines()[0]

    @property
    def error(self):
        """The one line of a run that gave no answer."""
        assert (self.status, self.out) == (2, "")
        (line,) = self.err.splitlines()
        assert line.startswith("error: ")
        return line


@pytest.fixture
def units(capsys):
    """Run the plugin in this process. The first argument is split at spaces."""

    def run(words, *more):
        capsys.readouterr()
        status = cli.run([*words.split(), *map(str, more)])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a List of objects to a new file."""

    def to_file(content, name=None):
        path = tmp_path / (name or f"file-{len(list(tmp_path.iterdir()))}")
        if not isinstance(content, str | bytes):
            content = json.dumps({"kind": "List", "items": list(content)})
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return to_file


@pytest.fixture
def saved(units, write):
    """Run a command on a saved cluster of these objects."""
    return lambda words, *objects: units(words, "--from", write(objects))
