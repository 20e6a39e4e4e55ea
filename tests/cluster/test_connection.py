"""The plugin reaches the same cluster, as the same user, as the real kubectl does with the same kubeconfig."""

import base64
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support import proxy, sandbox
from tests.support.api import environment, kubectl
from tests.support.control_plane import kubeconfig, openssl
from tests.support.programs import wait_for

SECRET = "s3cret-t0ken-value"


@pytest.fixture
def cluster(plane):
    return {"server": plane.server, "certificate-authority": str(plane.ca_file)}


def save(path, config):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(config))
    return path


def embedded(path):
    return base64.b64encode(path.read_bytes()).decode()


def audited(plane, start):
    return [
        json.loads(line)
        for line in plane.audit_log.read_bytes()[start:].splitlines(keepends=True)
        if line.endswith(b"\n")
    ]


@pytest.fixture
def both(plane):
    """List pods with kubectl and with the plugin, and return who the API server's audit log says was asking."""

    def ask(command, agent, config, flags, env):
        start = plane.audit_log.stat().st_size
        done = kubectl(*command, *flags, kubeconfig=config, env=env)

        def entry():
            lists = (e for e in audited(plane, start) if e.get("objectRef", {}).get("resource") == "pods")
            return next(
                (e for e in lists if e["userAgent"].startswith(agent) and e["stage"] == "ResponseComplete"), None
            )

        try:
            found = wait_for(entry, f"{agent} in the audit log", 5)
        except TimeoutError:
            pytest.fail(f"{agent} never reached the server: {done.stderr}")
        return found["user"]["username"], found.get("impersonatedUser"), found["objectRef"].get("namespace")

    def compare(config, *flags, env=None):
        theirs = ask(("get", "pods"), "kubectl/", config, flags, env)
        assert ask(("units", "pods"), "kubectl-units/", config, flags, env) == theirs
        return theirs

    return compare


@pytest.fixture
def certificate(plane, tmp_path):
    def issue(subject):
        openssl(tmp_path, f"req -newkey rsa:2048 -nodes -subj {subject} -keyout user.key -out user.csr")
        ca = plane.folder / "clients"
        openssl(tmp_path, f"x509 -req -in user.csr -CA {ca}.crt -CAkey {ca}.key -set_serial 7 -days 1 -out user.crt")
        return {
            "client-certificate-data": embedded(tmp_path / "user.crt"),
            "client-key-data": embedded(tmp_path / "user.key"),
        }

    return issue


def test_the_first_file_of_a_list_wins_and_empty_or_missing_files_pass(plane, cluster, both, tmp_path):
    first = save(tmp_path / "1", kubeconfig(cluster, {"token": plane.tokens["reader"]}, "one", "first"))
    second = kubeconfig(cluster, {"token": plane.tokens["limited"]}, "two", "second")
    second["users"].append({"name": "first", "user": {"token": "shadowed"}})
    (tmp_path / "empty").touch()
    blank = save(tmp_path / "blank", {"apiVersion": "v1", "kind": "Config", "current-context": "", "users": None})
    files = os.pathsep.join(
        map(str, [tmp_path / "empty", tmp_path / "missing", "", first, save(tmp_path / "2", second), blank])
    )
    assert both(files) == ("reader", None, "one")
    assert both(files, "--context", "second") == ("limited", None, "two")
    assert both(files, "--user", "second", "-n", "three") == ("limited", None, "three")
    assert both(files, "--kubeconfig", tmp_path / "2") == ("limited", None, "two")


def test_flags_override_the_kubeconfig(plane, cluster, both, tmp_path):
    config = kubeconfig({"server": "https://127.0.0.1:1"}, {"token": plane.tokens["reader"]})
    config["clusters"].append({"name": "real", "cluster": cluster})
    path = save(tmp_path / "config", config)
    assert both(path, "--cluster", "real") == ("reader", None, "default")
    assert both(path, "--server", plane.server, "--certificate-authority", plane.ca_file)[0] == "reader"
    assert (
        both(path, "-s", plane.server, "--insecure-skip-tls-verify", "--token", plane.tokens["limited"])[0] == "limited"
    )


def test_client_certificates_and_token_files_relative_to_their_own_file(plane, cluster, both, certificate, tmp_path):
    inline = certificate("/CN=carrier")
    assert both(save(tmp_path / "inline", kubeconfig(cluster, inline)))[0] == "carrier"
    (tmp_path / "token").write_text(plane.tokens["reader"] + "\n")
    elsewhere = kubeconfig(cluster, {}) | {"users": []}
    for user, name in (
        ({"client-certificate": "user.crt", "client-key": "user.key"}, "carrier"),
        ({"tokenFile": "token"}, "reader"),
    ):
        users = save(tmp_path / "users", {"users": [{"name": "test", "user": user}]})
        assert both(f"{save(tmp_path / 'sub' / 'config', elsewhere)}{os.pathsep}{users}")[0] == name


def test_impersonation_by_flag_and_by_kubeconfig(cluster, both, certificate, tmp_path):
    root = certificate("/CN=root/O=system:masters")
    plain = save(tmp_path / "plain", kubeconfig(cluster, root))
    _, acting, _ = both(plain, "--as", "zoë", "--as-group", "one", "--as-group", "two", "--as-uid", "7")
    assert (acting["username"], acting["groups"][:2], acting["uid"]) == ("zoë", ["one", "two"], "7")
    written = {"as": "viewer", "as-groups": ["three"], "as-user-extra": {"example.invalid/why": ["test"]}}
    path = save(tmp_path / "written", kubeconfig(cluster, root | written))
    assert both(path)[1]["extra"] == {"example.invalid/why": ["test"]}
    assert both(path, "--as", "other")[1]["groups"][0] == "three"


def test_refused_impersonation_is_an_error_and_not_a_warning(plane, tmp_path):
    done = kubectl("units", "why", "--as", "admin", kubeconfig=plane.write_kubeconfig(tmp_path / "c", "limited"))
    assert done.returncode == 2
    assert "cannot impersonate" in done.stderr


def plugin(tmp_path, script, **fields):
    path = tmp_path / "login"
    path.write_text(f"#!/bin/sh\necho run >> {tmp_path}/runs\n{script}\n")
    path.chmod(0o755)
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "./login",
            "interactiveMode": "IfAvailable",
            **fields,
        }
    }


def credential(**status):
    answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    return f"printf %s '{json.dumps(answer)}'"


def test_an_exec_plugin_runs_once_and_is_told_what_kubectl_tells_it(plane, cluster, both, tmp_path):
    script = f'echo "$KUBERNETES_EXEC_INFO" >> {tmp_path}/told; echo "$1 $GREETING" >&2\n'
    script += credential(token=plane.tokens["admin"], expirationTimestamp="2020-01-01T00:00:00Z")
    user = plugin(tmp_path, script, args=["say"], env=[{"name": "GREETING", "value": "hello"}], provideClusterInfo=True)
    path = save(tmp_path / "config", kubeconfig(cluster, user))
    done = kubectl("units", "nodes", kubeconfig=path)
    assert (done.returncode, done.stderr, (tmp_path / "runs").read_text()) == (0, "say hello\n", "run\n")
    kubectl("get", "nodes", kubeconfig=path)
    ours, theirs = map(json.loads, (tmp_path / "told").read_text().splitlines()[:2])
    assert ours == theirs


def test_an_exec_plugin_may_give_a_certificate(cluster, both, certificate, tmp_path):
    certificate("/CN=minted")
    pem = {
        "clientCertificateData": (tmp_path / "user.crt").read_text(),
        "clientKeyData": (tmp_path / "user.key").read_text(),
    }
    assert both(save(tmp_path / "config", kubeconfig(cluster, plugin(tmp_path, credential(**pem)))))[0] == "minted"


def test_an_exec_plugin_can_prompt_while_our_output_is_piped(plane, cluster, tmp_path):
    user = plugin(
        tmp_path, 'printf "Code: " >&2; read code; [ "$code" = 42 ] && ' + credential(token=plane.tokens["admin"])
    )
    ours, theirs = pty.openpty()
    env = environment(save(tmp_path / "config", kubeconfig(cluster, user)))
    process = subprocess.Popen(["kubectl-units", "pods"], env=env, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE)
    assert os.read(ours, 100) == b"Code: "
    os.write(ours, b"42\n")
    assert process.communicate(timeout=30)[0].startswith(b"No unfinished pod")


@pytest.mark.parametrize(
    ("script", "fields", "expected"),
    [
        ("echo 'your session has expired' >&2; exit 3", {}, "your session has expired\nerror: the login plugin"),
        (f"echo '{{\"status\": {SECRET}'", {}, "did not print an ExecCredential"),
        (
            "",
            {"command": "no-such-login", "installHint": "Install it\nfrom the portal."},
            "Install it from the portal.",
        ),
        ("", {"interactiveMode": "Always"}, "needs a terminal"),
    ],
)
def test_a_failed_login_is_fatal_and_sends_nothing(plane, tmp_path, script, fields, expected):
    with proxy.in_front_of(plane) as server:
        config = plane.write_kubeconfig(tmp_path / "config", plugin(tmp_path, script, **fields), server=server.url)
        done = kubectl("units", "nodes", kubeconfig=config)
    assert (done.returncode, done.stdout, server.seen) == (2, "", [])
    assert expected in done.stderr
    assert SECRET not in done.stderr


def test_proxy_url_beats_no_proxy_and_the_environment_spares_loopback(plane, both, tmp_path):
    with proxy.serve() as tunnel:
        url = tunnel.url.replace("//", "//name:p%40ss@")
        both(plane.write_kubeconfig(tmp_path / "a", "reader", **{"proxy-url": url}), env={"NO_PROXY": "127.0.0.1"})
        assert {request.headers["Proxy-Authorization"] for request in tunnel.seen} == {"Basic bmFtZTpwQHNz"}
        assert {request.headers["User-Agent"] is None for request in tunnel.seen} == {True, False}, "both went through"
        tunnel.seen.clear()
        both(plane.write_kubeconfig(tmp_path / "b", "reader"), env={"HTTPS_PROXY": url, "ALL_PROXY": url})
        assert tunnel.seen == []


def test_tls_server_name(plane, both, tmp_path):
    both(plane.write_kubeconfig(tmp_path / "a", "reader", **{"tls-server-name": "kubernetes.default.svc"}))
    wrong = plane.write_kubeconfig(tmp_path / "b", "reader", **{"tls-server-name": "other.invalid"})
    assert "certificate is valid for" in kubectl("get", "pods", kubeconfig=wrong).stderr
    assert "its certificate is not trusted" in kubectl("units", "pods", kubeconfig=wrong).stderr


def test_a_server_with_a_path_prefix(plane, both, tmp_path):
    def unwrap(request):
        request.answer(
            *request.upstream(request.path.removeprefix("/k8s/c-1") if "/k8s/c-1/" in request.path else "/none")
        )

    with proxy.in_front_of(plane, unwrap) as server:
        assert (
            both(plane.write_kubeconfig(tmp_path / "config", "reader", server=server.url + "/k8s/c-1"))[0] == "reader"
        )


def test_no_token_is_sent_over_plain_http(tmp_path):
    with proxy.serve(lambda request: request.answer(401, b"", {})) as server:
        kubectl(
            "units", "pods", kubeconfig=save(tmp_path / "config", kubeconfig({"server": server.url}, {"token": SECRET}))
        )
    assert [request.headers["Authorization"] for request in server.seen] == [None]


def test_in_cluster_credentials(plane, tmp_path):
    sandbox.require_namespaces()
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    script = f"""mount -t tmpfs tmpfs /run && mkdir -p {account} && cp {plane.ca_file} {account}/ca.crt
        printf {plane.tokens["admin"]} > {account}/token; printf inside > {account}/namespace
        kubectl get pods; kubectl units pods"""
    env = environment(tmp_path / "none") | {
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(plane.port),
    }
    done = subprocess.run(
        ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", script],
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.stderr == "No resources found in inside namespace.\n"
    assert done.stdout == 'No unfinished pod matches in namespace "inside".\n'


def test_an_older_cluster_ca(plane, tmp_path):
    """Such a CA signs certificates with no Authority Key Identifier, which Python's defaults reject."""
    openssl(tmp_path, "req -x509 -newkey rsa:2048 -nodes -subj /CN=old -keyout ca.key -out ca.crt")
    openssl(tmp_path, "req -newkey rsa:2048 -nodes -subj /CN=server -keyout s.key -out s.csr")
    (tmp_path / "ext").write_text(
        "subjectAltName=IP:127.0.0.1\nauthorityKeyIdentifier=none\nsubjectKeyIdentifier=none\n"
    )
    openssl(tmp_path, "x509 -req -in s.csr -CA ca.crt -CAkey ca.key -set_serial 1 -extfile ext -out s.crt")
    with proxy.in_front_of(plane, certificate=(tmp_path / "s.crt", tmp_path / "s.key")) as server:
        context = "ssl.create_default_context(cafile='ca.crt')"
        strict = f"import ssl, urllib.request as r; r.urlopen('{server.url}', context={context})"
        assert (
            b"CERTIFICATE_VERIFY_FAILED"
            in subprocess.run([sys.executable, "-c", strict], cwd=tmp_path, capture_output=True).stderr
        )
        config = plane.write_kubeconfig(tmp_path / "config", server=server.url, **{"certificate-authority": "ca.crt"})
        done = kubectl("units", "pods", kubeconfig=config)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "text",
    [
        f"users:\n- name: a\n  token: {SECRET}\n user: x\n",
        f"users:\n- name: a\n  user: {SECRET}\n",
        f"users:\n- name: a\n  user:\n    token: [{SECRET}]\n",
        f"users:\n- name: a\n  user:\n    token: '{SECRET}\n",
        json.dumps(kubeconfig({"server": f"https://name:{SECRET}@127.0.0.1:1"}, {"token": SECRET})),
        json.dumps(kubeconfig({"server": "https://127.0.0.1:1"}, {"token": f"{SECRET}\n{SECRET}"})),
        json.dumps(
            kubeconfig(
                {"server": "https://127.0.0.1:1"}, {"client-certificate-data": SECRET, "client-key-data": SECRET}
            )
        ),
        json.dumps(kubeconfig({"server": "https://127.0.0.1:1", "proxy-url": f"http://name:{SECRET}@127.0.0.1:1"}, {})),
        json.dumps(
            kubeconfig({"server": "https://127.0.0.1:1", "proxy-url": f"socks5://name:{SECRET}@127.0.0.1:1"}, {})
        ),
        json.dumps(kubeconfig({"server": f"https://name:{SECRET}@127.0.0.1:port"}, {})),
        "",
    ],
)
def test_a_broken_kubeconfig_is_one_line_without_its_secrets(tmp_path, text):
    (tmp_path / "config").write_text(text)
    done = kubectl("units", "nodes", kubeconfig=tmp_path / "config")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1), done.stderr
    assert SECRET not in done.stderr
    assert (tmp_path / "config").read_text() == text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_the_key_is_on_disk_removes_it(cluster, certificate, tmp_path, number):
    """The signal is raised from inside OpenSSL's call, the one moment at which the file exists."""
    (scratch := tmp_path / "scratch").mkdir()
    code = f"""
import os, signal, ssl, sys
def interrupted(self, path, **options):
    print("PRIVATE KEY" in open(path).read(), flush=True)
    signal.raise_signal({int(number)})
ssl.SSLContext.load_cert_chain = interrupted
from kubectl_units.cli import main
main()"""
    env = environment(save(tmp_path / "config", kubeconfig(cluster, certificate("/CN=x")))) | {"TMPDIR": str(scratch)}
    done = subprocess.run([sys.executable, "-c", code, "nodes"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "True\n", "")
    assert list(scratch.iterdir()) == []
