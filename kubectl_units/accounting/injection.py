"""Sidecars that webhooks add to pods, which a template does not show."""

from kubectl_units.objects.meta import Labels, Quantities, Resources
from kubectl_units.objects.pod import Container, Pod
from kubectl_units.quantity import CPU, DISK, MEMORY, milli

GCSFUSE = "gke-gcsfuse-sidecar"
GCSFUSE_DEFAULTS: Quantities = {CPU: "250m", MEMORY: "256Mi", DISK: "5Gi"}


def lacks_gcsfuse(pod: Pod) -> bool:
    wanted = pod.metadata.annotations.get("gke-gcsfuse/volumes", "").lower() == "true"
    return wanted and all(container.name != GCSFUSE for container in pod.spec.all_containers)


def with_gcsfuse(pod: Pod) -> Pod:
    if not lacks_gcsfuse(pod):
        return pod
    annotations = pod.metadata.annotations
    resources = Resources()
    for name, default in GCSFUSE_DEFAULTS.items():
        request, limit = (annotations.get(f"gke-gcsfuse/{name}-{side}") for side in ("request", "limit"))
        # One side is copied to the other, except that a limit of zero keeps the default request.
        wanted = request or (limit if limit and milli(limit) else default)
        for side, value in ((resources.requests, wanted), (resources.limits, limit or request)):
            if value and milli(value):
                side[name] = value
    if annotations.get("gke-gcsfuse/enable-native-sidecar") == "false":
        return pod.with_spec(containers=(Container(GCSFUSE, resources=resources), *pod.spec.containers))
    sidecar = Container(GCSFUSE, resources=resources, restart_policy="Always")
    return pod.with_spec(init_containers=(sidecar, *pod.spec.init_containers))


def mesh(pod: Pod, namespace: Labels) -> str:
    """The service mesh that would add a proxy, given the namespace's labels and annotations."""
    own = {**pod.metadata.annotations, **pod.labels}
    names = {container.name for container in pod.spec.all_containers}
    marks = {**namespace, **own}
    istio = marks.get("istio-injection") == "enabled" or "istio.io/rev" in marks
    if own.get("sidecar.istio.io/inject", str(istio)).lower() == "true" and "istio-proxy" not in names:
        return "" if namespace.get("istio-injection") == "disabled" else "Istio"
    if marks.get("linkerd.io/inject") in ("enabled", "ingress") and "linkerd-proxy" not in names:
        return "Linkerd"
    return ""
