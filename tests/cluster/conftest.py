import pytest

from tests.support import kind
from tests.support.control_plane import ControlPlane, empty, fresh_namespace


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--kind"):
        config.hook.pytest_deselected(items=[item for item in items if item.path.name == "test_kind.py"])
        items[:] = [item for item in items if item.path.name != "test_kind.py"]


@pytest.fixture(scope="session")
def plane(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plane")
    if request.config.getoption("--kind"):
        with kind.cluster(folder) as started:
            yield started
        return
    with ControlPlane(folder, audit=True) as started:
        started.start_store()
        started.start_api_server()
        started.start_controllers()
        yield started


@pytest.fixture
def api(plane, request):
    """The cluster with a namespace of the test's own; without kind, it starts with no nodes and no pods."""
    if not request.config.getoption("--kind"):
        empty(plane.api)
    plane.api.namespace = fresh_namespace(plane.api)
    return plane.api


@pytest.fixture
def live(api, units):
    """Run the plugin against that cluster and namespace."""

    def run(words, *more):
        api.settle()
        return units(words, *more, "--kubeconfig", api.kubeconfig, "-n", api.namespace)

    return run
