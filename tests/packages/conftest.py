"""The packages, and the clean roots that scripts/test-packages has made for them."""

import pytest

from harness import Lagtop

NOBODY = "65534:65534"
ENTER = (
    'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot --userspec "$1" "$0" "${@:2}"'
)


class Confined(Lagtop):
    """Runs a program of a root's, inside it, as an ordinary user."""

    def __init__(self, home, root, program):
        super().__init__(home)
        self.root, self.program = root, program

    def _command(self, args):
        return [
            "unshare",
            "--mount",
            "bash",
            "-c",
            ENTER,
            *map(str, (self.root, NOBODY, self.program, *args)),
        ]


@pytest.fixture(scope="session")
def packages(request):
    return request.config.getoption("--packages")


@pytest.fixture
def confine(tmp_path):
    made = []

    def make(root, program):
        made.append(Confined(tmp_path / f"home{len(made)}", root, program))
        return made[-1]

    yield make
    for each in made:
        each.__exit__()


@pytest.fixture(scope="session")
def billing(stage):
    """A group that lags by 4,321."""
    topic = stage.topic("packaged-orders", 1)
    stage.produce(topic, 0, 5000)
    stage.flush()
    stage.commit("packaged-billing", {topic: {0: 679}})
    return "packaged-billing"
