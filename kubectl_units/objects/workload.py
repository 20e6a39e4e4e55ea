"""The built-in kinds that hold a pod template."""

from msgspec import field

from kubectl_units.objects.meta import Condition, Fields, LabelSelector, Meta, Object
from kubectl_units.objects.pod import PodSpec
from kubectl_units.objects.storage import PersistentVolumeClaim


class Template(Fields):
    metadata: Meta = Meta()
    spec: PodSpec = PodSpec()


class RollingUpdate(Fields):
    max_unavailable: int | str = "25%"
    max_surge: int | str = "25%"


class Strategy(Fields):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


class JobSpec(Fields):
    template: Template = Template()


class JobTemplate(Fields):
    spec: JobSpec = JobSpec()


class WorkloadSpec(Fields):
    replicas: int = 1
    parallelism: int = 1
    completions: int | None = None
    suspend: bool = False
    selector: LabelSelector | None = None
    template: Template = Template()
    job_template: JobTemplate = JobTemplate()
    strategy: Strategy = Strategy()
    volume_claim_templates: tuple[PersistentVolumeClaim, ...] = ()


class WorkloadStatus(Fields):
    desired_number_scheduled: int = 0
    update_revision: str = ""
    succeeded: int = 0
    conditions: tuple[Condition, ...] = ()


class Workload(Object):
    API = "apps/v1"

    spec: WorkloadSpec = WorkloadSpec()
    status: WorkloadStatus = WorkloadStatus()

    @property
    def title(self) -> str:
        return f"{type(self).__name__}/{self.name}"

    @property
    def template(self) -> Template:
        return self.spec.template

    @property
    def spec_path(self) -> tuple[str, ...]:
        """The keys that lead from the manifest's root to the pod spec."""
        return ("spec", "template", "spec")

    @property
    def wanted(self) -> int:
        """How many pods its controller wants now."""
        return self.spec.replicas


class Deployment(Workload):
    PLURAL = "deployments"


class ReplicaSet(Workload):
    PLURAL = "replicasets"


class StatefulSet(Workload):
    PLURAL = "statefulsets"


class DaemonSet(Workload):
    PLURAL = "daemonsets"

    @property
    def wanted(self) -> int:
        return self.status.desired_number_scheduled


class Job(Workload):
    API = "batch/v1"
    PLURAL = "jobs"

    @property
    def wanted(self) -> int:
        over = any(c.type in ("Complete", "Failed") and c.status == "True" for c in self.status.conditions)
        if over or self.spec.suspend:
            return 0
        if self.spec.completions is None:
            return 0 if self.status.succeeded else self.spec.parallelism
        return min(self.spec.parallelism, self.spec.completions - self.status.succeeded)


class CronJob(Workload):
    API = "batch/v1"
    PLURAL = "cronjobs"

    @property
    def template(self) -> Template:
        return self.spec.job_template.spec.template

    @property
    def spec_path(self) -> tuple[str, ...]:
        return ("spec", "jobTemplate", "spec", "template", "spec")

    @property
    def wanted(self) -> int:
        return 0


class ReplicationController(Workload):
    API = "v1"
    PLURAL = "replicationcontrollers"


class PodTemplate(Workload):
    API = "v1"
    PLURAL = "podtemplates"

    body: Template = field(default=Template(), name="template")

    @property
    def template(self) -> Template:
        return self.body

    @property
    def spec_path(self) -> tuple[str, ...]:
        return ("template", "spec")


# With kubectl's short names.
WORKLOADS: dict[type[Workload], str] = {
    Deployment: "deploy",
    StatefulSet: "sts",
    DaemonSet: "ds",
    ReplicaSet: "rs",
    Job: "job",
    CronJob: "cj",
    ReplicationController: "rc",
    PodTemplate: "podtemplate",
}
