"""One module a provider."""

from kubectl_units.objects.node import Node
from kubectl_units.reservations.model import Provider
from kubectl_units.reservations.providers import (
    ack,
    aks,
    doks,
    eks,
    gardener,
    gke,
    ibm,
    k3s,
    kind,
    kubeadm,
    oke,
    openshift,
    talos,
)

# In order of detection: a distribution comes before the cloud that it may run on.
PROVIDERS = {
    module.PROVIDER.name: module.PROVIDER
    for module in (ibm, gardener, openshift, k3s, talos, kind, gke, eks, aks, ack, oke, doks, kubeadm)
}
ALIASES = {"iks": "ibm", "roks": "ibm", "rke2": "k3s", "minikube": "kind"}


def detect(node: Node) -> Provider | None:
    return next((provider for provider in PROVIDERS.values() if provider.detect(node)), None)
