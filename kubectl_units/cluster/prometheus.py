"""Memory history from Prometheus, in five queries however many pods there are.

This has its own connection, so no cluster credential can reach Prometheus.
"""

import json
import math
import re
import ssl
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import Request, urlopen

import msgspec
import urllib3

from kubectl_units.cluster.credentials import bearer
from kubectl_units.errors import UnitsError
from kubectl_units.objects.usage import History

TIMEOUT_SECONDS = 130  # Prometheus gives up on a query after two minutes
_MATCHER = re.compile(r"\s*([A-Za-z_][A-Za-z0-9_]*)\s*(=~|!~|!=|=)\s*(.*?)\s*", re.DOTALL)
_BY = "by (namespace, pod, container)"


class _Sample(msgspec.Struct):
    metric: dict[str, str]
    value: tuple[float, str]


class _Data(msgspec.Struct):
    result: list[_Sample]


class _Answer(msgspec.Struct):
    status: str
    data: _Data | None = None
    error: str = ""
    warnings: list[str] = []


def matcher(text: str) -> str:
    """`name=value` as a PromQL matcher, in which the value can only ever be a string."""
    if not (found := _MATCHER.fullmatch(text)):
        raise UnitsError(f'"{text}" is not a label matcher such as cluster=prod')
    value = found[3][1:-1] if re.fullmatch(r'"[^"]*"|\'[^\']*\'', found[3]) else found[3]
    return found[1] + found[2] + json.dumps(value, ensure_ascii=False)


class Prometheus:
    def __init__(self, url: str, token: str, ca_file: str, timeout: float) -> None:
        try:
            address = urlsplit(url if "://" in url else f"http://{url}")
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UnitsError("--prometheus needs an http or https address, such as http://localhost:9090")
        self._url = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
        self._authorization = bearer(token) if token else ""
        if address.username and not token:
            login = f"{unquote(address.username)}:{unquote(address.password or '')}"
            self._authorization = urllib3.make_headers(basic_auth=login)["authorization"]
        self._timeout = timeout or TIMEOUT_SECONDS
        try:
            self._tls = ssl.create_default_context(cafile=ca_file or None) if address.scheme == "https" else None
        except OSError as error:
            raise UnitsError(f"cannot use {ca_file} as a certificate authority: {error.strerror}") from None

    def _query(self, query: str) -> dict[tuple[str, str, str], float]:
        request = Request(f"{self._url}/api/v1/query?{urlencode({'query': query})}")
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        status = "200 OK"
        try:
            try:
                body = urlopen(request, timeout=self._timeout, context=self._tls).read()
            except HTTPError as error:
                status, body = f"{error.code} {error.reason}", error.read()
            answer = msgspec.json.decode(body, type=_Answer)
        except (OSError, HTTPException) as error:
            raise UnitsError(f"cannot query Prometheus at {self._url}: {getattr(error, 'reason', error)}") from None
        except msgspec.MsgspecError:
            hint = "check --prometheus-token-file" if status.startswith(("401", "403")) else "is that Prometheus?"
            raise UnitsError(f"{self._url} answered {status} with no query result: {hint}") from None
        # A warning means that a store did not answer, and a peak from part of the data may be too low.
        if answer.data is None or answer.status != "success" or answer.warnings:
            cause = answer.error or "; ".join(answer.warnings)
            raise UnitsError(f"Prometheus at {self._url} gave no whole answer: {cause[:300]}")
        return {
            (
                sample.metric.get("namespace", ""),
                sample.metric.get("pod", ""),
                sample.metric.get("container", ""),
            ): value
            for sample in answer.data.result
            if math.isfinite(value := float(sample.value[1]))
        }

    def histories(self, namespace: str | None, window_seconds: int, matchers: list[str]) -> list[History]:
        # Series without a container name are whole pods, which must not be mixed with their containers.
        terms = ['container!=""', 'container!="POD"', *map(matcher, matchers)]
        if namespace:
            terms.append(f"namespace={json.dumps(namespace, ensure_ascii=False)}")
        labels, window = ",".join(terms), f"{window_seconds}s"
        memory = f"container_memory_working_set_bytes{{{labels}}}"
        hourly = f"(max {_BY} (count_over_time({memory}[1h])) * 0 + time())[{window}:1h]"
        peaks = self._query(f"max {_BY} (max_over_time({memory}[{window}]))")
        first, last, hours = (self._query(f"{name}_over_time({hourly})") for name in ("min", "max", "count"))
        kills = (
            f"container_oom_events_total{{{labels}}}",
            f'kube_pod_container_status_last_terminated_reason{{reason="OOMKilled",{labels}}}',
        )
        killed = self._query(" or ".join(f"max {_BY} (max_over_time({series}[{window}])) > 0" for series in kills))
        return [
            History(
                *key,
                math.ceil(peak),
                int(first.get(key, 0)),
                int(last.get(key, 0)),
                int(hours.get(key, 0)),
                key in killed,
            )
            for key, peak in peaks.items()
        ]
