"""The installed command behind a proxy that breaks things: the right answer, or one line and exit 2."""

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support import build, proxy
from tests.support.api import environment, kubectl
from tests.support.programs import free_port, wait_for

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def cluster(api):
    api.create(build.node(), *(build.pod(f"p{index}", {"memory": "100Mi"}, node="n") for index in range(20)))
    api.settle()
    return api


@pytest.fixture
def through(plane, cluster, tmp_path):
    """Run a command while `behave` answers the requests whose path holds `part`."""

    def run(behave, *args, part="/pods"):
        with proxy.in_front_of(plane, lambda r: behave(r) if part in r.path else proxy.forward(r)) as server:
            config = plane.write_kubeconfig(tmp_path / "config", server=server.url, namespace=cluster.namespace)
            done = kubectl("units", *(args or ("nodes", "-o", "json")), kubeconfig=config)
            done.url, done.requests = server.url, [r for r in server.seen if part in r.path]
            return done

    return run


def assert_right(done):
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["nodes"][0]["requested"]["memory"] == 2000 * build.MI


def assert_refused(done, cause):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert f'{done.url} (context "test")' in line
    assert line.rpartition("; ")[2].split()[0] in ("check", "try", "log", "ask", "the"), "it ends with the next step"


def status(code, message, **headers):
    body = json.dumps({"kind": "Status", "code": code, "message": message}).encode()
    return lambda request: request.answer(code, body, JSON | headers)


def silent(request):
    request.server.stopping.wait()


def trickle(request):
    code, body, headers = request.upstream()
    request.begin(code, {**headers, "Content-Length": len(body)})
    for byte in body:
        request.wfile.write(bytes([byte]))
        if request.server.stopping.wait(0.1):
            return


def trickling_headers(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not request.server.stopping.wait(0.1):
        request.wfile.write(b"x")


def cut(fetch, *, honest_length):
    def behave(request):
        code, body, headers = fetch(request)
        half = body[: len(body) // 2]
        request.begin(code, {**headers, "Content-Length": len(half if honest_length else body)})
        request.wfile.write(half)
        request.close_connection = True

    return behave


def as_json(request):
    return request.upstream(Accept="application/json")


PAGE = (b"<html><body>\x1b[2J Bad Gateway</body></html>", {"Content-Type": "text/html"})
FAULTS = {
    "401": (status(401, "Unauthorized"), "401"),
    "410": (status(410, "too old resource version"), "410"),
    "500": (status(500, "etcdserver: leader changed"), "etcdserver: leader changed"),
    "503 without end": (status(503, "shutting down", **{"Retry-After": 0}), "503"),
    "429 without end": (lambda r: r.answer(429, b"Too many requests", {"Retry-After": 0}), "overloaded"),
    "error page": (lambda r: r.answer(502, *PAGE), "502"),
    "a proxy's 403": (lambda r: r.answer(403, *PAGE), "403"),
    "login page": (lambda r: r.answer(200, *PAGE), "text/html"),
    "redirect": (lambda r: r.answer(302, b"", {"Location": "/login"}), "302"),
    "not a list": (lambda r: r.answer(200, b"{}", JSON), "not a whole Kubernetes list"),
    "cut connection": (cut(lambda r: r.upstream(), honest_length=False), "cut short"),
    "cut list": (cut(lambda r: r.upstream(), honest_length=True), "ended early"),
    "cut gzip": (cut(lambda r: r.compressed(), honest_length=True), "cut short"),
    "cut JSON": (cut(as_json, honest_length=True), "not a whole Kubernetes list"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_line_and_never_a_partial_answer(through, fault):
    behave, cause = FAULTS[fault]
    assert_refused(through(behave), cause)


@pytest.mark.parametrize("behave", [silent, trickle, trickling_headers])
def test_the_timeout_bounds_the_whole_request(through, behave):
    assert_refused(through(behave, "nodes", "--request-timeout", "1s"), "timed out")


def test_a_stalled_server_ends_in_an_error_with_no_timeout_given(through):
    assert_refused(through(silent), "timed out")


def test_a_refused_connection(plane, tmp_path):
    url = f"https://127.0.0.1:{free_port()}"
    done = kubectl("units", "nodes", kubeconfig=plane.write_kubeconfig(tmp_path / "config", server=url))
    done.url = url
    assert_refused(done, "connection refused")


def hang_up(request):
    request.close_connection = True


@pytest.mark.parametrize(
    "first", [status(429, "busy", **{"Retry-After": 1}), status(503, "x", **{"Retry-After": 0}), hang_up]
)
def test_what_client_go_retries_is_retried(through, first):
    answers = iter([first, first, proxy.forward])
    assert_right(through(lambda request: next(answers)(request)))


def test_a_plain_500_is_not_retried_and_a_429_ten_times(through):
    assert len(through(FAULTS["500"][0]).requests) == 1
    assert len(through(FAULTS["429 without end"][0]).requests) == 11


@pytest.mark.parametrize("fetch", [as_json, lambda request: request.compressed()])
def test_a_server_that_answers_in_another_form(through, fetch):
    assert_right(through(lambda request: request.answer(*fetch(request)), part="/"))


def test_usage_comes_from_the_metrics_api_and_its_absence_spoils_nothing(through, cluster):
    """No metrics-server is packaged, so the proxy stands in for one."""
    sample = {"metadata": {"name": "p3", "namespace": cluster.namespace}}
    sample["containers"] = [{"name": "app", "usage": {"cpu": "1500001n", "memory": "204800Ki"}}]
    body = json.dumps({"kind": "PodMetricsList", "items": [sample]}).encode()
    done = through(lambda r: r.answer(200, body, JSON), "pods", "--usage", "-ojson", part="metrics.k8s.io")
    usage = {pod["name"]: pod["usage"] for pod in json.loads(done.stdout)["pods"]}
    assert (usage["p3"], usage["p4"]) == ({"cpu": 2, "memory": 200 * build.MI}, None)
    for behave in (proxy.forward, status(503, "the server is currently unable to handle the request")):
        done = through(behave, "nodes", "--usage", "-ojson", part="metrics.k8s.io")
        assert (done.returncode, json.loads(done.stdout)["nodes"][0]["usage"]) == (0, None)
        assert done.stderr.startswith("warning: usage is unknown")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_stalled_read_quietly(plane, tmp_path, number):
    with proxy.in_front_of(plane, silent) as server:
        env = environment(plane.write_kubeconfig(tmp_path / "config", server=server.url))
        process = subprocess.Popen(["kubectl-units", "nodes"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        wait_for(lambda: len(server.seen) == 2, "the requests")
        process.send_signal(number)
        assert process.communicate(timeout=20) == (b"", b"")
        assert process.returncode == 128 + number


def test_a_closed_pipe_ends_quietly(cluster):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        ["kubectl-units", "pods", "-A"], env=environment(cluster.kubeconfig), stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_slow_read_shows_progress_on_a_terminal(plane, cluster, tmp_path):
    def slow(request):
        request.server.stopping.wait(1.5)
        proxy.forward(request)

    ours, theirs = pty.openpty()
    with proxy.in_front_of(plane, slow) as server:
        env = environment(plane.write_kubeconfig(tmp_path / "config", server=server.url))
        done = subprocess.run(["kubectl-units", "nodes"], env=env, stdout=subprocess.PIPE, stderr=theirs, check=True)
    shown = os.read(ours, 65536)
    assert b"waiting for nodes" in shown
    assert shown.endswith(b"\r\x1b[K")
    assert b"\x1b" not in done.stdout


def test_live_cgroup_values_and_throttling(through, cluster):
    """No container can run here, so the proxy stands in for the kubelet."""
    labels = f'container="app",id="/kubepods/x",image="app",namespace="{cluster.namespace}",pod="p3"'
    series = {"spec_cpu_shares": 2597, "spec_cpu_period": 100000, "spec_cpu_quota": 50000}
    series |= {
        "spec_memory_limit_bytes": "4.194304e+08",
        "cpu_cfs_periods_total": 800,
        "cpu_cfs_throttled_periods_total": 100,
    }
    text = "".join(f"container_{name}{{{labels}}} {value} 1767225600000\n" for name, value in series.items())

    def kubelet(request):
        request.answer(200, b'{"kubeletconfig": {}}' if "configz" in request.path else text.encode(), {})

    (entry,) = json.loads(through(kubelet, "cgroups", "p3", "--kubelet", "-ojson", part="/proxy/").stdout)["containers"]
    assert entry["live"] == {"cpu.weight": "100", "cpu.max": "50000 100000", "memory.max": "419430400"}
    assert "Throttled in 12.5% of 800 periods" in through(kubelet, "cgroups", "p3", "--kubelet", part="/proxy/").stdout
