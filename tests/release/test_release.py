"""What users install: the krew archives and their manifest, the wheel, and a git URL."""

import hashlib
import itertools
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from kubectl_units import __version__
from tests.support import programs
from tests.support.programs import ROOT

BASE = "https://example.invalid/units/v0"
HERE = {"os": sys.platform, "arch": "amd64" if platform.machine() == "x86_64" else "arm64"}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, ROOT / "release" / "build_all.py", "--base-url", BASE + "/", "--output", folder]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="module")
def manifest(dist):
    return yaml.safe_load((dist / "units.yaml").read_text())


@pytest.fixture
def krew(dist, manifest, tmp_path_factory):
    """A home folder laid out as krew leaves it: the archive in a store, and a symlink on PATH."""
    home = tmp_path_factory.mktemp("home with spaces")
    (entry,) = (entry for entry in manifest["spec"]["platforms"] if entry["selector"]["matchLabels"] == HERE)
    for name in ("store", "bin"):
        (home / name).mkdir()
    subprocess.run(["tar", "-xzf", dist / entry["uri"].rpartition("/")[2], "-C", home / "store"], check=True)
    (home / "bin" / "kubectl-units").symlink_to(home / "store" / entry["bin"])
    (home / "bin" / "kubectl").symlink_to(programs.kubernetes() / "kubectl")
    for tool in ("readlink", "head", "ln", "rm", "ldd" if sys.platform == "linux" else "otool"):
        (home / "bin" / tool).symlink_to(shutil.which(tool))
    return home


def run(home, folder, words):
    # A proxy that refuses shows that nothing is fetched.
    env = {"HOME": str(home), "PATH": f"{home / 'bin'}:{folder}", "KUBECONFIG": os.devnull}
    env["HTTPS_PROXY"] = f"http://127.0.0.1:{programs.free_port()}"
    return subprocess.run(["kubectl", "units", *words.split()], env=env, cwd=home, capture_output=True, text=True)


def test_the_manifest_follows_krews_rules(dist, manifest):
    spec = manifest["spec"]
    assert (manifest["apiVersion"], manifest["kind"]) == ("krew.googlecontainertools.github.com/v1alpha2", "Plugin")
    assert manifest["metadata"]["name"] == "units"
    assert re.fullmatch(r"v\d+\.\d+\.\d+", spec["version"])
    assert re.fullmatch(".{1,50}", spec["shortDescription"])
    assert max(map(len, (spec["description"] + spec["caveats"]).splitlines())) <= 80
    wanted = itertools.product(("linux", "darwin"), ("amd64", "arm64"))
    selectors = [{"matchLabels": {"os": system, "arch": arch}} for system, arch in wanted]
    assert [entry["selector"] for entry in spec["platforms"]] == selectors
    for entry in spec["platforms"]:
        base, _, name = entry["uri"].rpartition("/")
        assert base == BASE
        assert entry["sha256"] == hashlib.sha256((dist / name).read_bytes()).hexdigest()
        with tarfile.open(dist / name) as archive:
            assert all(member.isfile() or member.isdir() for member in archive)
            assert archive.getmember(entry["bin"]).mode & 0o111 == 0o111
            assert "LICENSE" in archive.getnames()
            wheels = [path for path in archive.getnames() if "/isal-" in path]
        labels = entry["selector"]["matchLabels"]
        system = {"linux": "manylinux", "darwin": "macosx"}[labels["os"]]
        machine = {"amd64": "x86_64", "arm64": "(arm|aarch)64"}[labels["arch"]]
        assert {re.search(rf"-(cp3\d+)-{system}.*{machine}", path)[1] for path in wheels} == {"cp315"}


@pytest.mark.parametrize("version", ["3.15.0", None], ids=["the oldest Python", "this Python"])
def test_the_archive_runs_through_krews_symlink(krew, units, version):
    folder = (programs.python(version) if version else Path(sys.executable)).resolve().parent
    done = run(krew, folder, "why report-7d9 --demo -o json")
    assert (done.returncode, done.stderr) == (1, "")
    assert (
        json.loads(done.stdout)["pods"][0]["fixes"] == units("why report-7d9 --demo -o json").json["pods"][0]["fixes"]
    )
    # The live path loads the client and every compiled wheel.
    refused = run(krew, folder, f"nodes --server https://127.0.0.1:{programs.free_port()}")
    assert re.fullmatch("error: cannot list .*connection refused.*\n", refused.stderr)
    interpreter = krew / "store" / "venv" / "bin" / "python"
    assert interpreter.resolve().parent == folder
    # As when the system's Python is upgraded.
    interpreter.unlink()
    interpreter.symlink_to("removed")
    assert run(krew, folder, "--version").stdout == f"kubectl units {__version__}\n"


def test_a_missing_or_old_python_is_named(krew, tmp_path):
    missing = run(krew, tmp_path, "--version")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert missing.stderr.endswith("needs Python 3.15 on PATH, and there is no python3\n")
    (tmp_path / "python3").symlink_to(programs.python("3.14"))
    assert "and python3 is Python 3.14." in run(krew, tmp_path, "--version").stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_it(dist, units, tmp_path, source):
    what = next(dist.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    python, folder = programs.python("3.15.0") if source == "wheel" else sys.executable, tmp_path / "venv" / "bin"
    subprocess.run([python, "-m", "venv", folder.parent], check=True)
    subprocess.run([folder / "pip", "install", "--quiet", what], check=True, capture_output=True)

    def output(*words):
        return subprocess.check_output([folder / words[0], *words[1:]], cwd=tmp_path, text=True)

    assert output("kubectl-units", "--version") == f"kubectl units {__version__}\n"
    assert output("kubectl-units", "nodes", "--demo") == units("nodes --demo").out
    assert output("kubectl_complete-units", "wh") == "why\n:4\n"


def test_a_release_needs_a_real_address():
    done = subprocess.run([sys.executable, ROOT / "release" / "build_all.py", "--base-url", "x"], capture_output=True)
    assert done.returncode == 2
    assert b"must be an http or https address" in done.stderr
