"""Live figures: metrics.k8s.io, a kubelet's own configuration, and history from Prometheus."""

from msgspec import Struct, field

from kubectl_units.objects.meta import Fields, Object, Quantities

_METRICS_API = "metrics.k8s.io/v1beta1"


class NodeMetrics(Object):
    API = _METRICS_API
    PLURAL = "nodes"
    NAMESPACED = False

    usage: Quantities = {}


class ContainerMetrics(Fields):
    name: str = ""
    usage: Quantities = {}


class PodMetrics(Object):
    API = _METRICS_API
    PLURAL = "pods"

    containers: tuple[ContainerMetrics, ...] = ()


class KubeletConfiguration(Object):
    API = "kubelet.config.k8s.io/v1beta1"
    NAMESPACED = False

    kube_reserved: Quantities = {}
    system_reserved: Quantities = {}
    eviction_hard: Quantities | None = None
    merge_default_eviction_settings: bool = False
    reserved_system_cpus: str = field(default="", name="reservedSystemCPUs")
    max_pods: int = 0
    pods_per_core: int = 0
    pod_pids_limit: int = -1
    cgroup_driver: str = "cgroupfs"
    cpu_manager_policy: str = "none"
    cpu_cfs_quota: bool = field(default=True, name="cpuCFSQuota")


class KubeletFacts(Fields):
    """What one kubelet says about itself."""

    config: KubeletConfiguration
    max_pids: int | None = None
    running_pids: int | None = None


class History(Struct):
    """What Prometheus remembers of one container of one pod. Times are whole hours, in seconds since 1970."""

    namespace: str
    pod: str
    container: str
    peak: int
    first: int = 0
    last: int = 0
    hours: int = 0
    killed: bool = False
