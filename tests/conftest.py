"""The fixtures and markers of every end-to-end test. docs/development.md shows them in use."""

import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from harness import Cluster, Kafka, Lagtop, Stage
from harness.binary import librdkafka_version


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--full", action="store_true", help="also run the slow tests")
    parser.addoption("--packages", type=Path, help="the folder that scripts/test-packages has prepared")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    return True if collection_path.name == "packages" and not config.getoption("--packages") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    for item in items:
        if item.path.parent.name == "kafka" or "kafka" in getattr(item, "fixturenames", ()):
            item.add_marker("kafka")
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_runtest_setup(item: pytest.Item) -> None:
    def release(text: str) -> tuple[int, ...]:
        return tuple(map(int, text.split(".")))

    for marker in item.iter_markers("librdkafka"):
        at_least, below = marker.kwargs.get("at_least", "0"), marker.kwargs.get("below", "99")
        if not release(at_least) <= librdkafka_version() < release(below):
            pytest.skip(f"needs a librdkafka of {marker.kwargs}")


@pytest.fixture(scope="session")
def librdkafka() -> tuple[int, ...]:
    """The library's version in the binary under test: `librdkafka >= (2, 3)`."""
    return librdkafka_version()


@pytest.fixture
def lagtop(tmp_path: Path) -> Iterator[Lagtop]:
    with Lagtop(tmp_path / "home") as runner:
        yield runner


@pytest.fixture(scope="module")
def module_lagtop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lagtop]:
    """As `lagtop`, for fixtures that a module's tests share."""
    with Lagtop(tmp_path_factory.mktemp("home")) as runner:
        yield runner


@pytest.fixture(scope="session")
def kafka() -> Iterator[Kafka]:
    """The shared broker. Other tests' groups are on it too, perhaps at the same time."""
    if bootstrap := os.environ.get("LAGTOP_TEST_BOOTSTRAP"):
        yield Kafka(bootstrap)
    else:
        with Cluster() as cluster:
            yield cluster


@pytest.fixture(scope="session")
def stage(kafka: Kafka) -> Stage:
    return Stage(kafka.bootstrap)


@pytest.fixture(scope="module")
def own_kafka() -> Iterator[Cluster]:
    """A broker for one file's tests, which would disturb the shared one."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def own_stage(own_kafka: Cluster) -> Stage:
    return Stage(own_kafka.bootstrap)


@pytest.fixture
def unique() -> Callable[[str], str]:
    """Names of this test's own: `unique("orders")` is "t1a2b3c-orders", and `unique("")` their prefix."""
    prefix = f"t{secrets.token_hex(3)}-"
    return lambda name: prefix + name
