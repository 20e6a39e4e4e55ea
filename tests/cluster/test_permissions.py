"""Partial rights, the shipped role, and what the audit log shows."""

import json
import re
from contextlib import suppress

import pytest
import yaml

from tests.support import build, proxy
from tests.support.api import Refused, kubectl
from tests.support.programs import ROOT, wait_for

RBAC = "rbac.authorization.k8s.io"
ENV_SECRET = "hunter2-do-not-print"


@pytest.fixture
def cluster(api):
    env = [
        {"name": "JAVA_TOOL_OPTIONS", "value": f"-Dpassword={ENV_SECRET} -Xmx2g"},
        {"name": "KEY", "value": ENV_SECRET},
    ]
    app = build.container("app", {"memory": "1Gi"}, {"memory": "1Gi"}, env=env, args=[f"--key={ENV_SECRET}"])
    api.create(
        build.gke_node(), *build.bound("data"), build.pod("running", containers=[app], node="n", owner="ReplicaSet/r")
    )
    api.create(
        build.pod("stuck", {"memory": "12500Mi"}, volumes=build.mounts("data")),
        build.pod("small", schedulerName="none"),
    )
    api.create(build.workload("Deployment", "web", build.pod(containers=[app]), replicas=0))
    api.outcome("stuck")
    api.settle()
    return api


@pytest.fixture
def granted(plane, cluster, tmp_path):
    """Run as a user whose only rights are these, and to list pods in the test's namespace."""
    api, name = cluster, cluster.namespace

    def bind(kind, rules):
        subjects = [{"kind": "Group", "name": name, "apiGroup": RBAC}]
        api.create(build.named(kind, name, rules=rules))
        api.create(
            build.named(
                f"{kind}Binding", name, roleRef={"kind": kind, "name": name, "apiGroup": RBAC}, subjects=subjects
            )
        )

    def grant(*rules):
        bind("ClusterRole", list(rules))
        bind("Role", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])
        user = {"token": plane.tokens["admin"], "as": "someone", "as-groups": [name]}
        config = plane.write_kubeconfig(tmp_path / "config", user, name)
        wait_for(lambda: kubectl("get", "pods", kubeconfig=config).returncode == 0, "the role")
        return lambda words: kubectl("units", *words.split(), kubeconfig=config)

    return grant


def test_pods_needs_only_the_right_to_list_pods_in_its_namespace(granted):
    run = granted()
    for command in ("pods", "pods running", "lint --fail-on never"):
        assert (run(command).returncode, run(command).stderr) == (0, "")
    assert "permission to list pods in all namespaces" in run("pods -A").stderr


def test_without_nodes_why_gives_what_it_can(granted):
    done = granted()("why stuck")
    assert done.returncode == 2
    assert done.stdout.startswith("stuck asks for 12.21 GiB of memory; whether that fits is unknown.")
    assert "1 Insufficient memory" in done.stdout
    assert "permission to list nodes" in done.stderr


def test_without_all_pods_reservations_show_and_headroom_is_unknown(granted):
    run = granted({"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]})
    for command in ("nodes", "nodes n"):
        done = run(f"{command} -o json")
        (node,) = json.loads(done.stdout)["nodes"]
        assert (done.returncode, node["headroom"], node["requested"], node["verdict"]["memory"]) == (
            0,
            None,
            None,
            "match",
        )
        assert "permission to list pods in all namespaces" in done.stderr
        assert "unknown" in run(command).stdout.splitlines()[0]
    assert json.loads(run("why stuck -o json").stdout)["pods"][0]["verdict"] == "unknown"
    assert run("fit --memory 1Gi").returncode == 2
    assert "permission to get nodes/proxy" in run("nodes --kubelet").stderr


def test_every_command_works_under_the_shipped_role_and_only_reads(plane, cluster, tmp_path, write):
    role = yaml.safe_load((ROOT / "deploy" / "clusterrole.yaml").read_text())
    reference = {"kind": "ClusterRole", "name": role["metadata"]["name"], "apiGroup": RBAC}
    with suppress(Refused):
        cluster.create(
            role,
            build.named(
                "ClusterRoleBinding", "reader", roleRef=reference, subjects=[{"kind": "User", "name": "reader"}]
            ),
        )
    config = plane.write_kubeconfig(tmp_path / "config", "reader", cluster.namespace)
    wait_for(lambda: kubectl("get", "nodes", kubeconfig=config).returncode == 0, "the role")
    before, start = config.read_bytes(), plane.audit_log.stat().st_size
    manifest = write([build.workload("Deployment", "new", build.pod())])
    commands = [
        "nodes",
        "nodes n",
        "pods -A --containers",
        "pods running",
        "why",
        "why deploy/web",
        f"why -f {manifest}",
    ]
    commands += ["fit deploy/web", "fit --memory 1Gi --without n", "lint -A", "cgroups running"]
    for command in commands:
        for form in ("wide", "json"):
            done = kubectl("units", *command.split(), "-o", form, kubeconfig=config)
            assert (done.returncode in (0, 1), done.stderr) == (True, ""), command
            assert not re.search(f"{ENV_SECRET}|{plane.tokens['reader']}", done.stdout)
    entries = [json.loads(line) for line in plane.audit_log.read_bytes()[start:].splitlines()]
    ours = [entry for entry in entries if entry["user"].get("username") == "reader" and "units" in entry["userAgent"]]
    assert {entry["verb"] for entry in ours} == {"list"}
    assert {entry["responseStatus"]["code"] for entry in ours if "responseStatus" in entry} == {200}
    assert config.read_bytes() == before


def test_cluster_credentials_never_reach_prometheus(cluster):
    with proxy.serve(lambda request: request.answer(401, b"", {})) as prometheus:
        done = cluster.kubectl("units", "suggest", "-A", "--prometheus", prometheus.url)
    assert "check --prometheus-token-file" in done.stderr
    assert [request.headers["Authorization"] for request in prometheus.seen] == [None]
