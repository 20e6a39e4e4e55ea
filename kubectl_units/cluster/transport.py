"""GET requests to the API server through the official client, with deadlines, retries and plain errors."""

import importlib.util
import ipaddress
import ssl
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import getproxies

import msgspec
import urllib3
from isal import isal_zlib
from isal.igzip_lib import IsalError

from kubectl_units import __version__
from kubectl_units.cluster import credentials
from kubectl_units.cluster.kubeconfig import Target
from kubectl_units.errors import Unavailable, UnitsError
lazy from kubectl_units.cluster.wire import status_message

JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
# Without --request-timeout: the longest silence, and the longest request. The server's own limit is 60 s.
SILENCE_SECONDS = 30.0
DEADLINE_SECONDS = 120.0
RETRIES = 10  # as client-go
CONNECTIONS = 16

_READ_BYTES = 1 << 16
_INFLATED_BYTES = 1 << 20


class Request(NamedTuple):
    path: str
    query: dict[str, str]
    action: str  # such as "list pods in all namespaces"; also names the permission
    accept: str = JSON
    optional: bool = False  # the target is an add-on or a kubelet, whose failure spoils nothing else


class Failure(Exception):
    """A cause, and what to try next."""


class _Status(msgspec.Struct):
    message: str = ""


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Like an executor's `submit`, but on a daemon thread, which Ctrl-C does not wait for."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _official_client(server: str, proxy: str, no_proxy: str, target: Target) -> Any:
    # The package's __init__ imports its config loaders, OAuth and pydantic: half of the start-up time, and
    # nothing that the transport needs. Registering the package unexecuted lets its submodules load alone.
    if "kubernetes" not in sys.modules and (spec := importlib.util.find_spec("kubernetes")):
        sys.modules["kubernetes"] = importlib.util.module_from_spec(spec)
    from kubernetes.client.configuration import Configuration
    from kubernetes.client.rest import RESTClientObject

    login = urlsplit(proxy)
    configuration = Configuration(host=server, proxy=proxy, no_proxy=no_proxy)
    if login.username and not login.scheme.startswith("socks"):
        secret = f"{unquote(login.username)}:{unquote(login.password or '')}"
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=secret)
    configuration.verify_ssl = not target.cluster.insecure_skip_tls_verify
    configuration.tls_server_name = target.cluster.tls_server_name or None
    configuration.connection_pool_maxsize = CONNECTIONS
    configuration.retries = False
    return RESTClientObject(configuration)


def _proxy(server: str, explicit: str) -> tuple[str, str]:
    """Go's rules: proxy-url beats NO_PROXY, ALL_PROXY is not read, and loopback is never proxied."""
    address, environment = urlsplit(server), getproxies()
    loopback = address.hostname == "localhost"
    with suppress(ValueError):
        loopback = ipaddress.ip_address(address.hostname or "").is_loopback
    proxy = explicit or ("" if loopback else environment.get(address.scheme, ""))
    if proxy and "://" not in proxy:
        proxy = "http://" + proxy
    # Go lets a SOCKS proxy resolve the name.
    return proxy.replace("socks5://", "socks5h://"), "" if explicit else environment.get("no", "")


def network_failure(error: BaseException) -> Failure:
    """urllib3 wraps the telling error several layers deep."""
    at_proxy = isinstance(error, urllib3.exceptions.ProxyError)
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return Failure(f"its certificate is not trusted: {error.verify_message}", "check the certificate authority")
    if isinstance(error, ssl.SSLError):
        return Failure(f"TLS failed: {error.reason}", "check the address and the client certificate")
    if isinstance(error, TimeoutError):
        return Failure("timed out", "check the server, or raise --request-timeout")
    cause = (getattr(error, "strerror", None) or str(error)).lower()
    if at_proxy:
        return Failure(f"the proxy failed: {cause}", "check proxy-url and HTTPS_PROXY")
    return Failure(cause, "check that the server is up and reachable")


class Transport:
    def __init__(self, target: Target, timeout: float) -> None:
        cluster, user = target.cluster, target.user
        self._server = cluster.server.rstrip("/")
        if "://" not in self._server:
            uses_tls = cluster.certificate_authority or cluster.certificate_authority_data
            self._server = f"http{'s' if uses_tls or cluster.insecure_skip_tls_verify else ''}://{self._server}"
        self._deadline, self._silence = timeout or DEADLINE_SECONDS, timeout or SILENCE_SECONDS
        self._headers = [("User-Agent", f"kubectl-units/{__version__}"), *credentials.impersonation(user)]
        self._headers.append(("Accept-Encoding", "identity" if cluster.disable_compression else "gzip"))
        try:
            address = urlsplit(self._server)
            self._client = _official_client(self._server, *_proxy(self._server, cluster.proxy_url), target)
        except ValueError, urllib3.exceptions.HTTPError:
            raise UnitsError(f'context "{target.context}" has a server or a proxy that is not a URL') from None
        self.place = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
        if target.context:
            self.place += f' (context "{target.context}")'
        # Like kubectl, send no credentials over plain HTTP.
        if address.scheme == "https":
            identity = credentials.identity(target)
            self._headers += credentials.authorization(user, identity)
            context = credentials.tls_context(cluster, identity)
            self._client.pool_manager.connection_pool_kw["ssl_context"] = context
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    def error(self, request: Request, failure: Failure, *, contained: bool = False) -> UnitsError:
        cause, advice = failure.args
        kind = Unavailable if contained or request.optional else UnitsError
        return kind(f"cannot {request.action} at {self.place}: {cause}; {advice}")

    def _send(self, request: Request, deadline: float) -> Any:
        headers = urllib3.HTTPHeaderDict([*self._headers, ("Accept", request.accept)])
        url = self._server + request.path + (f"?{urlencode(request.query)}" if request.query else "")
        for retries_left in range(RETRIES, -1, -1):
            try:
                limits = (self._silence, self._silence)
                response = self._client.request("GET", url, headers=headers, _request_timeout=limits).response
            except urllib3.exceptions.ProtocolError as error:
                # client-go retries a GET whose connection was reset or closed before any answer.
                if not retries_left:
                    raise network_failure(error) from None
                time.sleep(0.1 * (RETRIES - retries_left))
                continue
            except Exception as error:  # the client turns some urllib3 errors into its own
                raise network_failure(error) from None
            wait = response.headers.get("Retry-After", "")
            busy = response.status == 429 or response.status >= 500
            if not (busy and wait.isdecimal() and retries_left and time.monotonic() + int(wait) < deadline):
                break
            response.close()
            time.sleep(int(wait))
        return response

    def _refusal(self, request: Request, response: Any, body: Iterator[bytes]) -> UnitsError:
        status, said = response.status, ""
        with suppress(UnitsError, msgspec.MsgspecError):
            data = b"".join(chunk for _, chunk in zip(range(16), body, strict=False))
            if data.startswith(b"k8s\0"):
                said = status_message(data)
            else:
                said = msgspec.json.decode(data, type=_Status).message
        cause = f"{status} {response.reason}" + (f": {said[:300]}" if said else "")
        advice = {
            400: "check the selector and the names",
            401: "log in again (any kubectl command refreshes an OIDC login)",
            403: f"ask for the permission to {request.action}",
            404: "it is not served there",
            429: "the server is overloaded, so try again shortly",
        }.get(status, "try again" if said else "check the server and any proxy in front of it")
        if status == 403 and "cannot impersonate" in said:
            return self.error(request, Failure(cause, "check --as and --as-group"))
        if status == 403 and said:
            cause = "403 Forbidden"
        return self.error(request, Failure(cause, advice), contained=status in (403, 404) and bool(said))

    def _body(self, request: Request, response: Any, deadline: float) -> Iterator[bytes]:
        def abort() -> None:
            with suppress(ValueError, RuntimeError, OSError):
                response.shutdown()

        # A socket timeout restarts with every byte, so only a timer bounds a trickling body.
        timer = threading.Timer(deadline - time.monotonic(), abort)
        timer.daemon = True
        timer.start()
        inflater = isal_zlib.decompressobj(31) if response.headers.get("Content-Encoding") == "gzip" else None
        failure = None
        try:
            while chunk := response.read(_READ_BYTES, decode_content=False):
                if inflater is None:
                    yield chunk
                    continue
                while inflated := inflater.decompress(chunk, _INFLATED_BYTES):
                    yield inflated
                    chunk = inflater.unconsumed_tail
            if inflater and not inflater.eof:
                failure = Failure("the answer was cut short", "try again")
        except urllib3.exceptions.ReadTimeoutError:
            failure = network_failure(TimeoutError())
        except urllib3.exceptions.HTTPError, IsalError, OSError:  # type: ignore[misc]  # isal's stub is wrong
            failure = Failure("the answer was cut short", "try again")
        finally:
            timer.cancel()
        if time.monotonic() >= deadline:
            failure = network_failure(TimeoutError())
        if failure:
            raise self.error(request, failure)

    def start(self, request: Request) -> Callable[[], tuple[str, Iterator[bytes]]]:
        """Send a request now. The result waits for the content type, and streams the body."""
        began = time.monotonic()
        answer = in_background(lambda: (self._send(request, began + self._deadline), time.monotonic()))

        def finish() -> tuple[str, Iterator[bytes]]:
            try:
                response, answered = answer.result(max(0.0, began + self._deadline - time.monotonic()))
            except TimeoutError:
                raise self.error(request, network_failure(TimeoutError())) from None
            except Failure as failure:
                raise self.error(request, failure) from None
            # Time that we spent on other reads, while this answer waited, is not the server's.
            body = self._body(request, response, time.monotonic() + self._deadline - (answered - began))
            if response.status != 200:
                raise self._refusal(request, response, body)
            return response.headers.get("Content-Type", "").partition(";")[0], body

        return finish
