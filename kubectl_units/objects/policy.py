"""The kinds that admit, default or protect pods, and the events that report on them."""

from kubectl_units.objects.meta import Fields, Labels, LabelSelector, Object, Quantities
from kubectl_units.objects.pod import Toleration
from kubectl_units.objects.storage import Reference


class Namespace(Object):
    PLURAL = "namespaces"
    NAMESPACED = False


class LimitRangeItem(Fields):
    type: str = ""
    max: Quantities = {}
    min: Quantities = {}
    default: Quantities = {}
    default_request: Quantities = {}
    max_limit_request_ratio: Quantities = {}


class LimitRangeSpec(Fields):
    limits: tuple[LimitRangeItem, ...] = ()


class LimitRange(Object):
    PLURAL = "limitranges"

    spec: LimitRangeSpec = LimitRangeSpec()


class ScopeRequirement(Fields):
    scope_name: str = ""
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Fields):
    match_expressions: tuple[ScopeRequirement, ...] = ()


class QuotaSpec(Fields):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()


class QuotaStatus(Fields):
    hard: Quantities = {}
    used: Quantities = {}


class ResourceQuota(Object):
    PLURAL = "resourcequotas"

    spec: QuotaSpec = QuotaSpec()
    status: QuotaStatus = QuotaStatus()


class Overhead(Fields):
    pod_fixed: Quantities = {}


class RuntimeScheduling(Fields):
    node_selector: Labels = {}
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(Object):
    API = "node.k8s.io/v1"
    PLURAL = "runtimeclasses"
    NAMESPACED = False

    overhead: Overhead = Overhead()
    scheduling: RuntimeScheduling = RuntimeScheduling()


class PriorityClass(Object):
    API = "scheduling.k8s.io/v1"
    PLURAL = "priorityclasses"
    NAMESPACED = False

    value: int = 0
    global_default: bool = False
    preemption_policy: str = ""


class BudgetSpec(Fields):
    selector: LabelSelector | None = None


class BudgetStatus(Fields):
    disruptions_allowed: int = 0


class PodDisruptionBudget(Object):
    API = "policy/v1"
    PLURAL = "poddisruptionbudgets"

    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()


class Series(Fields):
    last_observed_time: str | None = None


class Event(Object):
    PLURAL = "events"

    involved_object: Reference = Reference()
    reason: str = ""
    message: str = ""
    last_timestamp: str | None = None
    event_time: str | None = None
    series: Series | None = None

    @property
    def last_seen(self) -> str:
        return (self.series and self.series.last_observed_time) or self.last_timestamp or self.event_time or ""
