"""k3s and RKE2, whose eviction settings name the disk only."""

from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.reservations import kubelet
from kubectl_units.reservations.model import Provider, kubelet_version

_CONFIG = KubeletConfiguration(eviction_hard={"nodefs.available": "5%"})

PROVIDER = Provider(
    "k3s",
    detect=lambda node: (
        any(mark in kubelet_version(node) for mark in ("+k3s", "-k3s", "+rke2"))
        or any(key in node.metadata.annotations for key in ("k3s.io/node-args", "rke2.io/node-args"))
    ),
    profiles=lambda machine: [kubelet.profile("", machine, _CONFIG)],
)
