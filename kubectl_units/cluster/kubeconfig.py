"""Choosing the cluster and the identity by kubectl's rules.

The official client's loader takes the last file's current-context, ignores impersonation, writes keys to
disk and quotes tokens in errors, so the merge is done here and the client is handed the outcome.
"""

import os
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from kubectl_units.cluster import files
from kubectl_units.errors import UnitsError, did_you_mean
from kubectl_units.objects.meta import Fields

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class _Section(Fields, rename="kebab"):
    pass


class Extension(_Section):
    name: str = ""
    extension: Any = None


class Cluster(_Section, omit_defaults=True):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: tuple[Extension, ...] = ()


class Variable(_Section):
    name: str = ""
    value: str = ""


class Exec(Fields):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class AuthProvider(_Section):
    name: str = ""
    config: dict[str, str] = {}


class User(_Section):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None


class Context(_Section):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(_Section):
    name: str = ""
    cluster: Cluster = Cluster()
    user: User = User()
    context: Context = Context()


class Kubeconfig(_Section):
    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


class Flags(Struct):
    """kubectl's connection flags."""

    kubeconfig: str = ""
    context: str = ""
    cluster: str = ""
    user: str = ""
    server: str = ""
    token: str = ""
    certificate_authority: str = ""
    client_certificate: str = ""
    client_key: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    as_user: str = ""
    as_uid: str = ""
    as_groups: list[str] = []
    request_timeout: float = 0


class Target(Struct):
    context: str
    cluster: Cluster
    user: User
    namespace: str


class Merged:
    """All kubeconfig files as one. The first file to set a value or to name an entry wins."""

    def __init__(self, explicit: str) -> None:
        listed = os.environ.get("KUBECONFIG") or os.path.expanduser(os.path.join("~", ".kube", "config"))
        self.searched = explicit or listed
        self.paths = [explicit] if explicit else [p for p in listed.split(os.pathsep) if os.path.exists(p)]
        self.current = ""
        self.clusters: dict[str, Cluster] = {}
        self.users: dict[str, User] = {}
        self.contexts: dict[str, Context] = {}
        for path in self.paths:
            tree: Any = next(files.yaml_documents(files.read_text(path), path, located=True), {})
            self._add(files.convert(tree, Kubeconfig, path), os.path.dirname(os.path.abspath(path)))

    def _add(self, config: Kubeconfig, folder: str) -> None:
        def beside[E: (Cluster, User, Context)](entry: E, *names: str) -> E:
            paths = {name: os.path.join(folder, path) for name in names if (path := getattr(entry, name))}
            return replace(entry, **paths)

        self.current = self.current or config.current_context
        for entry in config.clusters:
            self.clusters.setdefault(entry.name, beside(entry.cluster, "certificate_authority"))
        for entry in config.contexts:
            self.contexts.setdefault(entry.name, entry.context)
        for entry in config.users:
            user = beside(entry.user, "client_certificate", "client_key", "token_file")
            if user.exec and os.sep in user.exec.command:
                user = replace(user, exec=replace(user.exec, command=os.path.join(folder, user.exec.command)))
            self.users.setdefault(entry.name, user)


def _named[E: (Cluster, User, Context)](entries: dict[str, E], name: str, what: str, searched: str) -> E:
    if name not in entries:
        raise UnitsError(f'{what} "{name}" is not in {searched}{did_you_mean(name, entries)}')
    return entries[name]


def _with_cluster_flags(cluster: Cluster, flags: Flags) -> Cluster:
    if flags.server:
        # A name meant for the file's server would be wrong for another.
        cluster = replace(cluster, server=flags.server, tls_server_name="")
    if flags.certificate_authority or flags.insecure_skip_tls_verify:
        cluster = replace(
            cluster,
            certificate_authority=flags.certificate_authority,
            certificate_authority_data="",
            insecure_skip_tls_verify=flags.insecure_skip_tls_verify,
        )
    return replace(cluster, tls_server_name=flags.tls_server_name or cluster.tls_server_name)


def _with_user_flags(user: User, flags: Flags) -> User:
    if flags.token:
        user = replace(user, token=flags.token, token_file="")
    if flags.client_certificate:
        user = replace(user, client_certificate=flags.client_certificate, client_certificate_data="")
    if flags.client_key:
        user = replace(user, client_key=flags.client_key, client_key_data="")
    user = replace(
        user,
        as_user=flags.as_user or user.as_user,
        as_uid=flags.as_uid or user.as_uid,
        as_groups=tuple(flags.as_groups) or user.as_groups,
    )
    if not user.as_user and (user.as_groups or user.as_uid or user.as_user_extra):
        raise UnitsError("impersonating a group or a UID needs a user as well: add --as")
    return user


def _in_cluster() -> Target | None:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    token, authority, own = (os.path.join(SERVICE_ACCOUNT, name) for name in ("token", "ca.crt", "namespace"))
    if not (host and port and os.path.isfile(token)):
        return None
    namespace = os.environ.get("POD_NAMESPACE") or (files.read_text(own).strip() if os.path.isfile(own) else "")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Target("in-cluster", Cluster(server, authority), User(token_file=token), namespace)


def resolve(flags: Flags) -> Target:
    merged = Merged(flags.kubeconfig)
    name = flags.context or merged.current
    context = _named(merged.contexts, name, "context", merged.searched) if name else Context()
    cluster, user = Cluster(), merged.users.get(context.user, User())
    if flags.cluster or context.cluster:
        cluster = _named(merged.clusters, flags.cluster or context.cluster, "cluster", merged.searched)
    if flags.user:
        user = _named(merged.users, flags.user, "user", merged.searched)
    target: Target | None = Target(name, cluster, user, context.namespace)
    if not (cluster.server or flags.server):
        target = _in_cluster()
    if target is None:
        cause = "no current context with a server in" if merged.paths else "no kubeconfig at"
        raise UnitsError(f"{cause} {merged.searched}: pass --kubeconfig or --context, or try --demo")
    return Target(
        target.context,
        _with_cluster_flags(target.cluster, flags),
        _with_user_flags(target.user, flags),
        context.namespace or target.namespace or "default",
    )
