"""Quantities, QoS and headroom against the real API server and scheduler."""

import json
import random
from contextlib import suppress
from fractions import Fraction

import pytest

from kubectl_units import quantity
from tests.support import build, shapes
from tests.support.api import Refused
from tests.support.build import GI, MI


@pytest.fixture(autouse=True)
def runtime_class(api):
    with suppress(Refused):
        api.create(shapes.SANDBOXED)


def spellings():
    rng = random.Random(1)
    numbers = (
        "",
        ".",
        "0",
        "1",
        "01",
        ".5",
        "1.",
        "1.500",
        "0.1",
        "123456789",
        "0.0000000001",
        "9",
        "1,5",
        "1_0",
        "\u0661",
    )
    suffixes = (
        "",
        "n",
        "u",
        "m",
        "k",
        "K",
        "M",
        "G",
        "T",
        "P",
        "E",
        "Ki",
        "ki",
        "Mi",
        "Gi",
        "gi",
        "Ti",
        "Pi",
        "Ei",
        "GB",
    )
    suffixes += ("e", "e3", "E3", "e-3", "e+2", "e-10", "e1.5", "e3Mi", " Gi", "i", "mi", "Mi ")
    everything = [sign + number + suffix for sign in ("", "+") for number in numbers for suffix in suffixes]
    return [*rng.sample(everything, 400), "NaN", "Infinity", "0x10", "1e", "-0", "9Ei", "1E", " 1Gi "]


@pytest.mark.any_cluster
def test_the_parser_agrees_with_the_api_server(api):
    """The server proves a value by its own comparison: it takes a request equal to the limit, and none above."""

    def accepted(request, limit):
        app = build.container("app", {"memory": request}, {"memory": limit})
        try:
            api.create(build.pod(containers=[app]), dry_run=True)
        except Refused:
            return False
        return True

    valid = 0
    for text in spellings():
        try:
            worth = quantity.milli(text)
        except quantity.InvalidQuantity:
            assert not accepted(text, text), text
            continue
        valid += 1
        assert accepted(f"{worth}m", text), text
        assert not accepted(f"{worth + 1}m", text), text
    assert 100 < valid < 350
    assert quantity.parse("0.1Gi") == Fraction(2**30, 10)


@pytest.mark.any_cluster
def test_qos_equals_the_api_servers(api, saved):
    rng = random.Random(2)
    pods = [api.create(build.pod(f"p{index:03}", **shapes.sized(rng)), dry_run=True) for index in range(300)]
    theirs = [pod.pop("status")["qosClass"] for pod in pods]
    assert [pod["qos"] for pod in saved("pods -o json", *pods).json["pods"]] == theirs
    assert len(set(theirs)) == 3


def resized(rng, pod):
    """A status in which the first container is part-way through a resize."""
    held = {"memory": rng.choice(shapes.MEMORY[1:]), "cpu": "100m"}
    state = {
        "name": pod["spec"]["containers"][0]["name"],
        "image": "i",
        "imageID": "",
        "ready": True,
        "restartCount": 0,
    }
    state |= {"resources": {"requests": held}, "allocatedResources": {**held, "memory": rng.choice(shapes.MEMORY[1:])}}
    pending = {"type": "PodResizePending", "status": "True", "reason": rng.choice(("Infeasible", "Deferred"))}
    return {"phase": "Running", "containerStatuses": [state], "conditions": [pending][: rng.randint(0, 1)]}


def populate(api, rng, name):
    api.create(build.node(name, {"cpu": 96, "memory": "150Gi"}))
    for index in range(rng.randint(3, 10)):
        pod = build.pod(f"{name}-{index}", node=name, **shapes.sized(rng))
        pod["status"] = rng.choice(
            (resized(rng, pod), *({"phase": p} for p in ("Running", "Pending", "Succeeded", "Failed")))
        )
        api.create(pod)
        if rng.random() < 0.2:
            api.call("DELETE", f"/api/v1/namespaces/{api.namespace}/pods/{name}-{index}")  # stays Terminating


def test_the_scheduler_binds_exactly_the_headroom_and_not_one_unit_more(api, live):
    rng = random.Random(3)
    for index in range(25):
        populate(api, rng, f"n{index}")
    for node in live("nodes -o json").json["nodes"]:
        for resource, unit in (("memory", ""), ("cpu", "m")):
            for extra, expected in ((1, None), (0, node["name"])):
                request = {resource: f"{node['headroom'][resource] + extra}{unit}"}
                api.create(build.pod("probe", request, nodeSelector={build.HOSTNAME: node["name"]}))
                assert api.outcome("probe")[0] == expected, (node["name"], request)
                api.delete("Pod", "probe")


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_saved_cluster_gives_the_same_answers_as_the_live_one(api, live, units, write, form):
    rng = random.Random(4)
    api.create(build.named("Namespace", f"other-{form}"), *shapes.cluster(rng, api.namespace, f"other-{form}"))
    api.create(build.gke_node("gke"))
    populate(api, rng, "mixed")
    api.create(build.pod("stuck", {"memory": "900Gi"}))
    api.outcome("stuck")
    path = write(api.kubectl("get", "nodes,pods", "-A", "-o", form, check=True).stdout)
    for command in ("nodes", "nodes mixed", "nodes -l disk=ssd", "pods -A --containers", "pods", "lint -A", "cgroups"):
        for output in ("json", "wide"):
            ours = live(f"{command} -o {output}")
            assert ours.out
            assert units(f"{command} -o {output} -n {api.namespace} --from", path) == ours
    blockers = [
        run.json["pods"][0]["nodes"] for run in (live("why stuck -o json"), units("why stuck -o json --from", path))
    ]
    assert blockers[0] == blockers[1]


def test_the_main_job_runs_through_kubectl(api):
    api.create(build.gke_node("a"), build.pod("web", {"memory": "1536Mi", "cpu": "250m"}, node="a"))
    api.settle()
    nodes = api.kubectl("units", "nodes")
    assert (nodes.returncode, nodes.stderr) == (0, "")
    assert nodes.stdout.startswith(
        "11.46 GiB of memory free on 1 usable node; the largest pod that fits asks for 11.46 GiB"
    )
    pods = json.loads(api.kubectl("units", "po", "-n", api.namespace, "-o=json").stdout)["pods"]
    assert [(pod["name"], pod["requests"]) for pod in pods] == [("web", {"cpu": 250, "memory": 1536 * MI})]


def test_headroom_counts_every_namespace_whatever_the_flag_says(api, live):
    api.create(build.node(), build.pod("elsewhere", {"memory": "3Gi"}, node="n", namespace="default"))
    assert live("nodes -o json").json["nodes"][0]["headroom"]["memory"] == 5 * GI


def test_a_missing_pod_is_one_line_with_a_suggestion(api, live):
    api.create(build.pod("report-7d9"))
    assert 'did you mean "report-7d9"' in live("pods report-7d8").error
    assert "was not found" in live("why", "a,metadata.name!=b").error
    assert "was not found" in live("nodes nowhere").error
