"""Build the wheel, one krew archive for each platform, and the manifest that lists them."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from packaging import tags

from kubectl_units import __version__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
# The launcher and the manifest's caveats state the same version.
MINOR = 15
# The system and the processor as Python's environment markers name them.
PLATFORMS = {
    "linux_amd64": ("Linux", "x86_64"),
    "linux_arm64": ("Linux", "aarch64"),
    "darwin_amd64": ("Darwin", "x86_64"),
    "darwin_arm64": ("Darwin", "arm64"),
}
OLDEST_GLIBC, OLDEST_MACOS = 28, (13, 0)


def _target(system: str, machine: str) -> str:
    """An interpreter that is not here, described as pex's "complete platform"."""
    names = [f"manylinux_2_{glibc}_{machine}" for glibc in range(OLDEST_GLIBC, 4, -1)] + [f"manylinux2014_{machine}"]
    if system == "Darwin":
        names = list(tags.mac_platforms(OLDEST_MACOS, machine))
    version, abi = (3, MINOR), f"cp3{MINOR}"
    accepted = [*tags.cpython_tags(version, [abi], names), *tags.compatible_tags(version, abi, names)]
    markers = {
        "os_name": "posix",
        "sys_platform": system.lower(),
        "platform_system": system,
        "platform_machine": machine,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "python_version": f"3.{MINOR}",
        "python_full_version": f"3.{MINOR}.0",
    }
    return json.dumps({"marker_environment": markers, "compatible_tags": list(map(str, accepted))})


def _run(module: str, *args: str | Path) -> None:
    done = subprocess.run([sys.executable, "-m", module, *args], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {module} failed:\n{done.stdout}{done.stderr}")


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def _archive(platform: str, wheel: Path) -> Path:
    target = f"--complete-platform={_target(*PLATFORMS[platform])}"
    archive = wheel.with_name(f"kubectl-units_{__version__}_{platform}.tar.gz")
    with tempfile.TemporaryDirectory() as folder:
        form = ("--include-tools", "--layout=packed", "--console-script=kubectl-units", "--no-emit-warnings")
        locked = (f"--requirement={HERE / 'requirements.txt'}", "--no-transitive", "--no-build", "--use-pip-config")
        _run("pex", wheel, target, *form, *locked, f"--output-file={folder}/units.pex")
        shutil.copy(HERE / "kubectl-units", folder)
        shutil.copy(ROOT / "LICENSE", folder)
        with tarfile.open(archive, "w:gz", dereference=True, compresslevel=1) as tar:
            for path in sorted(Path(folder).iterdir()):
                tar.add(path, path.name, filter=_anonymous)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/release", description=__doc__)
    parser.add_argument("--base-url", required=True, metavar="URL", help="where the archives will be served from")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist/")
    args = parser.parse_args()
    address = urlsplit(args.base_url)
    if address.scheme not in ("http", "https") or not address.netloc:
        parser.error(f"--base-url must be an http or https address, not {args.base_url!r}")

    _run("build", "--wheel", f"--outdir={args.output}", ROOT)
    wheel = args.output.resolve() / f"kubectl_units-{__version__}-py3-none-any.whl"
    archives = [_archive(platform, wheel) for platform in PLATFORMS]
    values = {"version": __version__}
    for platform, archive in zip(PLATFORMS, archives, strict=True):
        values[f"{platform}_uri"] = json.dumps(f"{args.base_url.rstrip('/')}/{archive.name}")
        values[f"{platform}_sha256"] = json.dumps(hashlib.sha256(archive.read_bytes()).hexdigest())
    _comment, _, template = (ROOT / "krew-manifest.yaml").read_text().partition("\n")
    manifest = wheel.with_name("units.yaml")
    manifest.write_text(Template(template).substitute(values))
    print(wheel, *archives, manifest, sep="\n")


if __name__ == "__main__":
    main()
