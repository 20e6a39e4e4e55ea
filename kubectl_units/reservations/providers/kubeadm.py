"""kubeadm, which leaves the kubelet's defaults alone."""

from kubectl_units.reservations import kubelet
from kubectl_units.reservations.model import Provider

PROVIDER = Provider(
    "kubeadm",
    detect=lambda node: "kubeadm.alpha.kubernetes.io/cri-socket" in node.metadata.annotations,
    profiles=lambda machine: [kubelet.profile("kubelet defaults", machine)],
)
