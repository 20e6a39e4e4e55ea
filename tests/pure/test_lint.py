import pytest

from tests.support import build
from tests.support.build import container, pod

SOUND = {"cpu": "250m", "memory": "1536Mi"}


@pytest.fixture
def lint(units, write):
    def run(requests=SOUND, limits=None, *, status=None, **fields):
        manifest = pod(containers=[container("app", requests, limits, **fields)], status=status)
        return units("lint -o json -f", write([manifest])).json["findings"]

    return run


def summary(findings):
    return [(finding["rule"], finding["severity"], finding["fix"]) for finding in findings]


def java(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


def test_a_sound_manifest_has_no_findings(lint):
    assert lint(SOUND, SOUND, command=["java", "-Xmx1g", "-jar", "app.jar", "-Xmx9g"]) == []
    assert lint({"cpu": 128, "memory": "512Gi"}) == []


@pytest.mark.parametrize(
    ("written", "rule", "severity", "fix", "says"),
    [
        ({"memory": "3500m"}, "milli-bytes", "error", "3500Mi", "is 3.5 bytes"),
        ({"disk": "500m"}, "milli-bytes", "error", "500Mi", "is 0.5 bytes"),
        ({"memory": "1GB"}, "invalid-quantity", "error", "1Gi", "1GB"),
        ({"memory": "1gi"}, "invalid-quantity", "error", "1Gi", "1gi"),
        ({"memory": "512M"}, "decimal-suffix", "warning", "512Mi", "24,870,912 bytes"),
        ({"memory": 512}, "missing-suffix", "warning", "512Mi", "512 bytes"),
        ({"cpu": 100}, "missing-suffix", "warning", "100m", "100 whole cores"),
        ({"cpu": "500Mi"}, "missing-suffix", "warning", "500m", "whole cores"),
        ({"memory": "1600Mi"}, "untidy-size", "info", "1792Mi", "1.5625 GiB"),
        (
            {"memory": "1288490188800m"},
            "fractional-bytes",
            "info",
            "1229Mi",
            "is 1.2Gi as the API stores it, and harmless",
        ),
    ],
)
def test_one_mistaken_quantity(lint, written, rule, severity, fix, says):
    findings = lint(SOUND | written, SOUND | written)
    assert summary(findings) == [(rule, severity, fix)]
    assert says in findings[0]["message"]


def test_requests_against_limits(lint):
    assert summary(lint({"cpu": 2}, {"cpu": "1500m"})) == [("request-above-limit", "error", "1500m")]
    assert summary(lint({"memory": "1Gi"}, {"memory": "2Gi"})) == [("request-below-limit", "info", "2Gi")]
    assert summary(lint({})) == [("no-requests", "warning", None)]
    assert lint({}, SOUND) == []


@pytest.mark.parametrize(
    ("limit", "fields", "expected"),
    [
        ("4Gi", {"args": ["-Xmx4096m"]}, [("heap-above-limit", "error", "5Gi")]),
        ("5Gi", {"args": ["-Xmx4096m"]}, []),
        ("5Gi", {"args": ["-Xmx4200m"]}, [("heap-headroom", "warning", "6Gi")]),
        (
            "2Gi",
            {"command": ["sh", "-c", "exec java $JAVA_OPTS -jar a.jar"], "env": java(JAVA_OPTS="-Xmx2g")},
            [("heap-above-limit", "error", "2560Mi")],
        ),
        ("2Gi", {"env": java(JAVA_OPTS="-Xmx2g")}, [("heap-headroom", "warning", "2560Mi")]),
        (
            "2Gi",
            {"command": ["java", "App"], "env": java(JAVA_OPTS="-Xmx2g")},
            [("jvm-default-heap", "info", "-XX:MaxRAMPercentage=75")],
        ),
        (
            "2Gi",
            {"env": java(JAVA_TOOL_OPTIONS="-XX:MaxRAMPercentage=90")},
            [("heap-headroom", "warning", "-XX:MaxRAMPercentage=75")],
        ),
        ("4Gi", {"args": ["-Xmx1.5g"]}, [("invalid-heap-flag", "error", "-Xmx1536m")]),
    ],
)
def test_jvm_heaps(lint, limit, fields, expected):
    assert summary(lint({"memory": limit}, {"memory": limit}, **fields)) == expected


def test_a_java_service_that_is_killed_hourly(lint):
    killed = {"containerStatuses": [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]}
    size = {"memory": "2000Mi"}
    finding = lint(size, size, status=killed, env=java(JAVA_TOOL_OPTIONS="-XX:MaxRAMPercentage=80.0 -Dkey=secret"))[0]
    assert finding["message"] == (
        "was last killed for memory, with a limit of 2000Mi and a JVM heap of 1600Mi: "
        "only 400Mi is left outside the heap"
    )


def test_gcsfuse_default(units, write):
    manifest = build.workload("Deployment", "web", pod(requests=SOUND), {"gke-gcsfuse/volumes": "true"})
    assert [f["rule"] for f in units("lint -o json -f", write([manifest])).json["findings"]] == ["gcsfuse-default"]


def test_replicas_are_reported_once(units):
    findings = units("lint --demo -o json").json["findings"]
    assert [(f["object"], f["container"]) for f in findings if f["rule"] == "decimal-suffix"] == [
        ("Deployment/web", "proxy")
    ]


HELM = """\
---
# Source: chart/templates/empty.yaml
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - name: first
            env:
            resources:
              requests: {cpu: 0.1}
          - name: second
            resources:
              limits:
                cpu: 1
                memory: 512M
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: {template: 7}}
"""


def test_a_broken_manifest_is_placed_and_the_others_are_still_linted(units, write, tmp_path):
    write("kind: Pod\nspec:\n  containers:\n  - name: a\n   image: b\n", "a.yaml")
    write(HELM, "b.yml")
    write("kind: Pod\nspec:\n  containers: none\n---\n" + HELM, "c.yaml")
    write("not a manifest: [", "notes.txt")
    result = units("lint -o json -f", tmp_path)
    places = [(f["rule"], f["file"].rpartition("/")[2], f["line"]) for f in result.json["findings"]]
    assert places == [
        ("unreadable", "a.yaml", 5),
        ("unreadable", "c.yaml", 3),
        ("decimal-suffix", "b.yml", 21),
        ("decimal-suffix", "c.yaml", 25),
    ]
    assert result.status == 1


def test_exit_status_for_ci(units, write):
    path = write(HELM)
    flags = ("", "--fail-on warning", "--fail-on info --ignore decimal-suffix")
    assert [units(f"lint {flag} -f", path).status for flag in flags] == [0, 1, 0]
    assert 'did you mean "untidy-size"' in units("lint --ignore untidy-sizes -f", path).error
    assert "No such file" in units("lint -f missing.yaml").error
