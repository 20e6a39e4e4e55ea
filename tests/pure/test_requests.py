"""A pod's addition, and the `pods` command."""

import pytest

from tests.support.build import GI, MI, container, pod, sidecar


def memory(size):
    return {"memory": size}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"initContainers": [container("i", memory("3Gi"))]}, 3 * GI),
        ({"initContainers": [sidecar("s", memory("2Gi")), container("i", memory("3Gi"))]}, 5 * GI),
        ({"initContainers": [container("i", memory("4Gi")), sidecar("s", memory("2Gi"))]}, 4 * GI),
        ({"initContainers": [sidecar("s", memory("2Gi"))], "overhead": memory("120Mi")}, 3 * GI + 120 * MI),
        ({"resources": {"requests": memory("6Gi")}, "overhead": memory("1Gi")}, 7 * GI),
        ({"containers": [container(name, memory("0.1Gi")) for name in "abcde"]}, GI // 2),
    ],
)
def test_the_request(saved, spec, expected):
    assert saved("pods -o json", pod("p", memory("1Gi"), **spec)).json["pods"][0]["requests"]["memory"] == expected


@pytest.mark.parametrize(("reason", "expected"), [("Deferred", 4 * GI), ("Infeasible", 2 * GI)])
def test_a_pending_resize(saved, reason, expected):
    state = {"name": "app", "resources": {"requests": memory("1Gi")}, "allocatedResources": memory("2Gi")}
    status = {"containerStatuses": [state], "conditions": [{"type": "PodResizePending", "reason": reason}]}
    assert (
        saved("pods -o json", pod("p", memory("4Gi"), status=status)).json["pods"][0]["requests"]["memory"] == expected
    )


def test_an_init_container_that_sets_nothing_prevents_guaranteed(saved):
    both = {"cpu": 1, "memory": "1Gi"}
    result = saved("pods p", pod(containers=[container("app", both, both)], initContainers=[container("setup")]))
    assert result.first.endswith("it is Burstable.")
    assert 'Not Guaranteed: init container "setup" sets no cpu or memory limit.' in result.out
    assert 'container "app"' not in result.out


def test_no_limit_is_none_and_a_partial_sum_is_marked(saved):
    partial = pod("a", containers=[container("x", limits=memory("1Gi")), container("y")])
    rows = saved("pods --no-headers -n default", partial, pod("b", memory("1"))).out.splitlines()
    assert [row.split()[:3] for row in rows] == [["a", "0.00", "1.00+"], ["b", "0.000000001", "none"]]


def names(result):
    return [entry["name"] for entry in result.json["pods"]]


def test_filters_sorting_and_grouping(units):
    assert names(units("pods --demo -o json --qos besteffort")) == ["notebook-0"]
    assert names(units("pods --demo -o json --node batch-1")) == ["etl-w4p2d", "log-agent-h6tbx"]
    assert names(units("pods --demo -o json -n prod --sort-by memory -l", "app in (cache,search)")) == [
        "search-0",
        "cache-0",
    ]
    groups = units("pods --demo -n prod --group-by workload -o json").json["groups"]
    assert {group["name"]: group["pods"] for group in groups}["prod/Deployment/web"] == 2


def test_the_eviction_order_ignores_qos(saved):
    def with_usage(name, request, usage, **spec):
        sample = {"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": name}}
        sample["containers"] = [{"name": "app", "usage": memory(usage)}]
        return [pod(name, request and memory(request), node="n", **spec), *([sample] if usage else [])]

    objects = [
        *with_usage("static", None, "9Gi", owner="Node/n"),
        *with_usage("within", "2Gi", "2Gi"),
        *with_usage("important", "1Gi", "8Gi", priority=100),
        *with_usage("best-effort", None, "1Gi"),
        *with_usage("far-over", "1Gi", "3Gi"),
        *with_usage("unmeasured", "1Gi", None),
    ]
    order = names(saved("pods --node n --usage --sort-by eviction -o json", *objects))
    assert order == ["unmeasured", "far-over", "best-effort", "important", "within", "static"]
