"""`suggest` against a real Prometheus that holds two weeks of samples."""

import json
import shutil
import subprocess
import time

import pytest
import urllib3

from tests.support import build, proxy
from tests.support.build import GI, MI
from tests.support.control_plane import openssl
from tests.support.programs import Processes, free_port

DAY = 86400
# pod: days ago that it started and ended, and its peak in MiB
MEASURED = {
    "web-5f6d7c8b9-old11": (14, 6, 1300),
    "web-7d9f8c6b5-x2k4p": (6, 0, 900),
    "web-worker-b8c7d6f54-zzzzz": (14, 9, 7000),
    "young-0": (3, 0, 100),
    "young-1": (3, 0, 100),
    "young-2": (3, 0, 100),
    "growing-0": (1, 0, 4000),
    "killed-0": (14, 0, 100),
    "was-killed-0": (14, 0, 100),
    "java-0": (14, 0, 500),
    "spike-0": (20, 15, 9000),
}


def samples():
    now = int(time.time())

    def series(metric, labels, start, end, peak):
        moments = range(now - start * DAY, now - end * DAY, 600)
        return [f"{metric}{{{labels}}} {peak if at == moments[100] else peak // 2} {at}\n" for at in moments]

    memory, lines = "container_memory_working_set_bytes", []
    for name, (start, end, peak) in MEASURED.items():
        lines += series(memory, f'cluster="a",namespace="default",pod="{name}",container="app"', start, end, peak * MI)
    twin = 'namespace="default",pod="web-7d9f8c6b5-x2k4p"'
    lines += series(memory, f'cluster="a",{twin}', 6, 0, 50 * GI)  # the pod's own cgroup
    lines += series(memory, f'cluster="b",{twin},container="app"', 6, 0, 3 * GI)
    lines += series(
        "container_oom_events_total", 'cluster="a",namespace="default",pod="was-killed-0",container="app"', 9, 8, 1
    )
    return "".join(lines) + "# EOF\n"


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("needs prometheus and promtool")
    folder, url = tmp_path_factory.mktemp("prometheus"), f"http://127.0.0.1:{free_port()}"
    (folder / "samples").write_text(samples())
    (folder / "config.yml").touch()
    backfill = "promtool tsdb create-blocks-from --max-block-duration=500h openmetrics samples data"
    subprocess.run(backfill.split(), cwd=folder, check=True, capture_output=True)

    def ready():
        try:
            return urllib3.request("GET", url + "/-/ready", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    with Processes(folder) as processes:
        storage = (f"--storage.tsdb.path={folder}/data", "--storage.tsdb.retention.time=60d")
        processes.start(
            shutil.which("prometheus"),
            f"--config.file={folder}/config.yml",
            f"--web.listen-address={url[7:]}",
            *storage,
        )
        processes.wait_for(ready, "Prometheus")
        yield url


def pods():
    size = {"memory": "4Gi"}
    killed = {"containerStatuses": [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]}
    hashed = {"owner": "ReplicaSet/web-7d9f8c6b5", "labels": {"pod-template-hash": "7d9f8c6b5"}}
    found = [build.pod(f"web-7d9f8c6b5-{suffix}", size, **hashed) for suffix in ("x2k4p", "m7n9q")]
    for name in ("young", "growing", "killed", "was-killed", "java", "spike"):
        app = build.container("app", size, size, args=["-Xmx2g"] * (name == "java"))
        found.append(
            build.pod(
                f"{name}-0", containers=[app], owner=f"StatefulSet/{name}", status=killed if name == "killed" else None
            )
        )
    return found


@pytest.fixture
def suggest(saved, prometheus):
    def run(flags="--match cluster=a", url=prometheus):
        found = saved(f"suggest --prometheus {url} -o json {flags}", *pods()).json["suggestions"]
        return {entry["workload"].partition("/")[2]: entry for entry in found}

    return run


def test_the_peak_of_replaced_pods_plus_the_margin_is_rounded_to_a_tidy_size(suggest, saved, prometheus):
    web = suggest()["web"]
    assert (web["peak"], web["suggested"], web["freed"]) == (1300 * MI, 1536 * MI, 5 * GI)
    assert web["historyHours"] in range(334, 338)
    assert suggest("--match cluster=a --margin 30")["web"]["suggested"] == 1792 * MI
    assert suggest("--match cluster=a --window 5d")["web"]["peak"] == 450 * MI
    assert suggest("")["web"]["peak"] == 3 * GI
    text = saved(f"suggest --prometheus {prometheus} --match cluster=a", *pods()).out
    assert text.startswith("These requests would free 6.50 GiB of memory, and add 1.00 GiB")
    assert "resources:\n  requests:\n    memory: 1536Mi\n  limits:\n    memory: 1536Mi\n" in text


def test_less_is_suggested_only_when_it_is_safe(suggest):
    suggested = {name: entry["suggested"] for name, entry in suggest().items()}
    del suggested["web"]
    assert suggested == {
        "young": 4 * GI,
        "growing": 5 * GI,
        "killed": 4 * GI,
        "was-killed": 4 * GI,
        "java": 2560 * MI,
        "spike": None,
    }


def test_the_number_of_queries_does_not_grow_with_the_pods(saved, prometheus):
    for objects in (pods()[:1], pods() + [build.pod(f"extra-{index}") for index in range(300)]):
        with proxy.serve(target=prometheus) as counter:
            assert saved(f"suggest --prometheus {counter.url}", *objects).status == 0
        assert len(counter.seen) == 5


def test_a_token_and_a_ca_file(suggest, saved, prometheus, write, tmp_path):
    openssl(
        tmp_path, "req -x509 -newkey rsa:2048 -nodes -subj /CN=p -addext subjectAltName=IP:127.0.0.1 -keyout k -out c"
    )
    with proxy.serve(target=prometheus, certificate=(tmp_path / "c", tmp_path / "k")) as front:
        assert "certificate" in saved(f"suggest --prometheus {front.url}", *pods()).error
        token = write("abc\r\n")
        suggest(f"--token cluster-secret --prometheus-ca {tmp_path}/c --prometheus-token-file {token}", front.url)
        assert {request.headers["Authorization"] for request in front.seen} == {"Bearer abc"}


def test_a_matcher_stays_a_string_and_failures_are_one_line(units, write, prometheus):
    def error(url, *flags):
        return units("suggest --prometheus", url, "--from", write(pods()), *flags).error

    assert "has no container_memory_working_set_bytes" in error(
        prometheus, "--match", 'cluster=a"}[1h]) or vector(1) #'
    )
    assert "not a label matcher" in error(prometheus, "--match", "a}b=c")
    assert "is that Prometheus?" in error(prometheus + "/elsewhere")
    assert "cannot query Prometheus" in error(f"http://127.0.0.1:{free_port()}")
    assert "http or https" in error("file:///etc/hostname")
    partial = json.dumps({"status": "success", "data": {"result": []}, "warnings": ["a store is down"]}).encode()
    with proxy.serve(lambda request: request.answer(200, partial, {})) as front:
        assert "a store is down" in error(front.url)
