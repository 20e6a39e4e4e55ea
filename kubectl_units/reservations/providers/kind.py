"""kind and minikube, which switch every eviction threshold off."""

from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.reservations import kubelet
from kubectl_units.reservations.model import Provider

PROVIDER = Provider(
    "kind",
    detect=lambda node: node.spec.provider_id.startswith("kind://") or "minikube.k8s.io/name" in node.labels,
    profiles=lambda machine: [kubelet.profile("", machine, KubeletConfiguration(eviction_hard={}))],
)
