"""Time whole commands against a real API server, beside the least that the work could take."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from tabulate import tabulate

from tests.bench import population, seed
from tests.bench.timing import interleaved, slow_link
from tests.support import api, build

SUITES = ("20", "1000", "5000", "unique", "claims", "latency", "files", "offline")
_VARIETIES = {"unique": "no two pods of one size", "claims": "a volume for every tenth pod and every waiting one"}
PEERS = ("kubectl-node_resource allocation", "kube-capacity", "kubectl-resource_capacity", "kubectl-view-allocations")
START_UP = {"start-up": [sys.executable, "-c", "import kubernetes"]}
_TEAM = f"-n {population.NAMESPACES[0]}"
COMMANDS = {
    **{f"nodes -o {form}": f"nodes -o {form}" for form in ("table", "json", "csv", "yaml", "markdown")},
    "why POD": f"why {seed.waiting_name(0)} {_TEAM}",
    "why POD, spread and affinity": f"why {seed.waiting_name(1)} {_TEAM}",
    "why POD -o json": f"why {seed.waiting_name(0)} {_TEAM} -o json",
    "fit": f"fit deploy/plain {_TEAM}",
    "fit, spread and affinity": f"fit deploy/placed {_TEAM}",
    "fit --without ZONE": f"fit --without {build.ZONE}=zone-a",
    **{f"pods -A -o {form}": f"pods -A -o {form}" for form in ("table", "json", "csv", "yaml", "markdown")},
    "lint -A": "lint -A",
    "why -A": "why -A",
    "why -A -o json": "why -A -o json",
    "nodes NAME": f"nodes {seed.node_name(7)}",
    "pods NAME": f"pods {seed.waiting_name(0)} {_TEAM}",
    "cgroups POD": f"cgroups {seed.waiting_name(0)} {_TEAM}",
}


def plugin(words):
    return ["kubectl-units", *words.split()]


def report(title, yardsticks, commands, env, args, settle=lambda: None):
    """Ratios are to the sum of the yardsticks."""
    chosen = {name: command for name, command in commands.items() if re.search(args.only, name)}
    timings = interleaved(yardsticks | chosen, env, args.rounds, settle)
    floor = sum(timings[name].seconds for name in yardsticks)
    rows = [(name, t.seconds, t.seconds / floor, t.mebibytes) for name, t in timings.items()]
    print(f"\n{title}; ratios are to {' + '.join(yardsticks)}, {floor:.2f} s\n")
    print(tabulate(rows, ("", "seconds", "ratio", "MiB"), "github", floatfmt=("", ".2f", ".2f", ".0f")), flush=True)


def live(title, plane, args, *, port=None, with_kubectl=False):
    server = f"https://127.0.0.1:{port or plane.port}"
    env = api.environment(plane.write_kubeconfig(plane.folder / "bench", server=server))
    download = ["curl", "--http1.1", "--silent", "--fail", "--cacert", plane.ca_file]
    download += ["-H", f"Authorization: Bearer {plane.tokens['admin']}", "-H", "Accept-Encoding: gzip"]
    download += ["-H", "Accept: application/vnd.kubernetes.protobuf", f"{server}/api/v1/pods?resourceVersion=0"]
    commands = {name: plugin(words) for name, words in COMMANDS.items()}
    commands["kubectl units nodes"] = ["kubectl", "units", "nodes"]
    if with_kubectl:
        commands["kubectl get pods -A"] = ["kubectl", "get", "pods", "-A"]
    for peer in PEERS:
        if path := shutil.which(peer.split()[0]):
            commands[peer] = [path, *peer.split()[1:]]

    def collect_garbage():
        """A collection in the API server takes both cores for seconds, from whichever run it happens to fall on."""
        plane.api.call("GET", "/debug/pprof/heap?gc=1")

    report(title, {"download": download, **START_UP}, commands, env, args, collect_garbage)


def files(plane, args):
    env, folder = api.environment(plane.api.kubeconfig), plane.folder
    for form in ("json", "yaml"):
        with open(folder / f"cluster.{form}", "w") as out:
            subprocess.run(["kubectl", "get", "nodes,pods", "-A", "-o", form], env=env, stdout=out, check=True)
    sizes = ", ".join(f"{path.stat().st_size >> 20} MiB as {path.suffix[1:]}" for path in folder.glob("cluster.*"))
    load = [sys.executable, "-c", f"import json; json.load(open({json.dumps(str(folder / 'cluster.json'))}))"]
    commands = {f"nodes --from, {form}": plugin(f"nodes --from {folder}/cluster.{form}") for form in ("json", "yaml")}
    report(f"1,000 nodes in a file ({sizes})", {"json.load": load}, commands, env, args)


def offline(folder, args):
    for number in range(1000):
        manifest = build.workload("Deployment", f"app-{number}", population.running_pod(number))
        (folder / f"{number}.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(manifest))))
    commands = {
        "--help": plugin("--help"),
        "convert": plugin("convert 1536Mi"),
        "plan": plugin("plan --provider gke --cpu 4 --memory 16Gi --disk 100Gi"),
        "nodes --demo": plugin("nodes --demo"),
        "lint -f, 1,000 manifests": plugin(f"lint -f {folder}"),
    }
    report("No cluster", START_UP, commands, api.environment(os.devnull), args)


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX", help="time only the rows whose name matches")
    args = parser.parse_args()
    suites = set(args.suites or SUITES)
    if unknown := suites - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if "offline" in suites:
        with tempfile.TemporaryDirectory() as folder:
            offline(Path(folder), args)
    clusters = [(20, {"20"}), (1000, {"1000", "latency", "files"}), (5000, {"5000"})]
    clusters += [(1000, {variety}) for variety in _VARIETIES]
    for count, served in clusters:
        if not (wanted := served & suites):
            continue
        variety = dict.fromkeys(wanted & _VARIETIES.keys(), True)
        title = ", ".join([f"{count:,} nodes", *map(_VARIETIES.get, variety)])
        with tempfile.TemporaryDirectory() as folder, seed.cluster(folder, count, **variety) as plane:
            if wanted - {"latency", "files"}:
                live(title, plane, args, with_kubectl=count <= 1000)
            if "latency" in wanted:
                with slow_link(plane.port, 0.05) as port:
                    live(f"{title}, 50 ms away", plane, args, port=port)
            if "files" in wanted:
                files(plane, args)


if __name__ == "__main__":
    main()
