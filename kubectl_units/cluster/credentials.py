"""Turning a kubeconfig user into request headers and a TLS context. No message here quotes a secret."""

import base64
import json
import os
import ssl
import sys
import tempfile
from urllib.parse import quote
lazy import subprocess

import msgspec

from kubectl_units.cluster import files
from kubectl_units.cluster.kubeconfig import Cluster, Exec, Target, User
from kubectl_units.errors import UnitsError
from kubectl_units.objects.meta import Fields


class Identity(Fields):
    """Named like an exec plugin's `status`, which decodes straight into it."""

    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""


class _ExecCredential(Fields):
    api_version: str
    status: Identity


def _pem(embedded: str, path: str, what: str) -> str:
    if not embedded:
        return files.read_text(path) if path else ""
    try:
        return base64.b64decode(embedded).decode()
    except ValueError:
        raise UnitsError(f"{what}-data in the kubeconfig is not base64-encoded PEM") from None


def _authority(cluster: Cluster) -> str:
    return _pem(cluster.certificate_authority_data, cluster.certificate_authority, "certificate-authority")


def _cluster_info(cluster: Cluster) -> dict[str, object]:
    embedded = msgspec.structs.replace(
        cluster,
        certificate_authority="",
        certificate_authority_data=base64.b64encode(_authority(cluster).encode()).decode(),
        extensions=(),
    )
    own = (e.extension for e in cluster.extensions if e.name == "client.authentication.k8s.io/exec")
    return {**msgspec.to_builtins(embedded), "config": next(own, None)}


def _run_plugin(plugin: Exec, target: Target) -> Identity:
    """Its standard error is ours, so its prompts and its own account of a failure reach the user."""
    title = f'the login plugin "{os.path.basename(plugin.command)}" of context "{target.context}"'
    interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if plugin.interactive_mode == "Always" and not interactive:
        raise UnitsError(f"{title} needs a terminal on standard input (interactiveMode: Always)")
    spec: dict[str, object] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(target.cluster)
    request = json.dumps({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec})
    try:
        done = subprocess.run(
            [plugin.command, *plugin.args],
            env={**os.environ, **{v.name: v.value for v in plugin.env}, "KUBERNETES_EXEC_INFO": request},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=False,
        )
    except OSError as error:
        raise UnitsError(f"cannot run {title}: {error.strerror}. {' '.join(plugin.install_hint.split())}") from None
    if done.returncode:
        raise UnitsError(f"{title} failed with exit status {done.returncode}: log in again")
    try:
        answer = msgspec.json.decode(done.stdout, type=_ExecCredential)
    except msgspec.MsgspecError:
        raise UnitsError(f"{title} did not print an ExecCredential") from None
    if answer.api_version != plugin.api_version:
        raise UnitsError(f"{title} answered in {answer.api_version}, not in {plugin.api_version}")
    if not (answer.status.token or answer.status.client_key_data):
        raise UnitsError(f"{title} gave neither a token nor a client certificate")
    return answer.status


def identity(target: Target) -> Identity:
    user = target.user
    found = Identity(
        files.read_text(user.token_file).strip() if user.token_file else user.token,
        _pem(user.client_certificate_data, user.client_certificate, "client-certificate"),
        _pem(user.client_key_data, user.client_key, "client-key"),
    )
    # As in client-go, credentials that are written down keep the plugin from running.
    if user.exec and not (found.token or found.client_certificate_data or user.username):
        return _run_plugin(user.exec, target)
    if user.auth_provider and not found.token:
        if user.auth_provider.name != "oidc":
            raise UnitsError(f'kubectl dropped the "{user.auth_provider.name}" auth-provider: use an exec plugin')
        # Refreshing would spend a refresh token whose successor we may not write back.
        return msgspec.structs.replace(found, token=user.auth_provider.config.get("id-token", ""))
    return found


def bearer(token: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise UnitsError("the bearer token holds a line break or a character that no header can carry")
    return f"Bearer {token}"


def authorization(user: User, found: Identity) -> list[tuple[str, str]]:
    if found.token:
        return [("Authorization", bearer(found.token.strip()))]
    login = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    return [("Authorization", f"Basic {login}")] if user.username else []


def impersonation(user: User) -> list[tuple[str, str]]:
    pairs = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    pairs += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        pairs += [("Impersonate-Extra-" + quote(key, safe=""), value) for value in values]
    if not all(value.isprintable() for _, value in pairs):
        raise UnitsError("a name to impersonate holds a control character")
    # http.client writes headers as Latin-1, and the server reads them as UTF-8.
    return [(name, value.encode().decode("latin-1")) for name, value in pairs if value]


def tls_context(cluster: Cluster, found: Identity) -> ssl.SSLContext:
    # Built by hand because Python's default context adds VERIFY_X509_STRICT, which Go does not apply
    # and which rejects the CAs of older clusters. Like Go, trust a CA that is not itself a root.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    authority = _authority(cluster)
    if cluster.insecure_skip_tls_verify and authority:
        raise UnitsError("the kubeconfig sets both a certificate authority and insecure-skip-tls-verify")
    try:
        if cluster.insecure_skip_tls_verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority:
            context.load_verify_locations(cadata=authority.encode("ascii", "ignore").decode())
        else:
            context.load_default_certs()
        if found.client_certificate_data:
            # OpenSSL reads keys only from files. This one lives for this block; SIGTERM unwinds it too.
            with tempfile.TemporaryDirectory() as folder:
                path = os.path.join(folder, "client.pem")
                with open(path, "w", encoding="utf-8") as file:
                    file.write(f"{found.client_certificate_data}\n{found.client_key_data}")
                context.load_cert_chain(path, password="")
    except ssl.SSLError, ValueError:
        raise UnitsError("the kubeconfig's certificate authority, client certificate or key is not usable") from None
    return context
