"""Heap arithmetic against a real JVM, which is told its memory by -XX:MaxRAM."""

import re
import shutil
import subprocess

import pytest

from kubectl_units.containers import jvm
from kubectl_units.objects.meta import Resources
from kubectl_units.objects.pod import Container, EnvVar

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="needs java")


@pytest.mark.parametrize(
    ("mebibytes", "flags", "variables"),
    [
        *[(size, "", {}) for size in (128, 200, 256, 400, 512, 1024, 4097, 16384)],
        (200, "-XX:MaxRAMPercentage=75", {}),
        (2000, "-XX:MaxRAMPercentage=80.0", {}),
        (1537, "-XX:MaxRAMPercentage=62.5", {}),
        (200, "-XX:MinRAMPercentage=30", {}),
        (1024, "-Xms600m", {}),
        (4096, "-Xmx4096m", {}),
        (4096, "-Xmx1G -XX:MaxHeapSize=307200k", {}),
        (4096, "-XX:MaxRAMPercentage=90", {"JAVA_TOOL_OPTIONS": "-Xmx301m"}),
        (4096, "", {"JAVA_TOOL_OPTIONS": "-Xmx300m", "JDK_JAVA_OPTIONS": "-Xmx400m"}),
        (4096, "-Xmx500m", {"JDK_JAVA_OPTIONS": "-Xmx400m"}),
        (4096, "-Xmx500m", {"_JAVA_OPTIONS": "-Xmx600m"}),
        (4096, "", {"JAVA_OPTS": "-Xmx3g"}),
        *[(4096, f"-Xmx{size}", {}) for size in ("1Gi", "1gb", "1.5g")],
    ],
)
def test_the_heap_is_what_the_jvm_chooses(mebibytes, flags, variables):
    command = (shutil.which("java"), *flags.split())
    real = [*command, f"-XX:MaxRAM={mebibytes}m", "-XX:+PrintFlagsFinal", "-version"]
    chosen = re.search(
        r" MaxHeapSize += (\d+)", subprocess.run(real, env=variables, capture_output=True, text=True).stdout
    )
    env = tuple(EnvVar(*pair) for pair in variables.items())
    heap = jvm.heap(Container(command=command, env=env, resources=Resources({"memory": f"{mebibytes}Mi"})))
    assert (heap.size, bool(heap.invalid)) == ((int(chosen[1]), False) if chosen else (None, True))
