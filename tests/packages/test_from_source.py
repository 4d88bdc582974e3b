"""`cmake --install`, from a clone that is then deleted."""

import os
import shutil
import subprocess

from harness.binary import ROOT


def test_an_installed_lagtop_outlives_its_clone(lagtop, kafka, billing, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    librdkafka = f"-DLAGTOP_RDKAFKA_PREFIX={os.environ.get('LAGTOP_RDKAFKA_PREFIX', '')}"
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), clone], check=True)
    for step in (
        ["-S", ".", "-B", "build", librdkafka],
        ["--build", "build", "-j2"],
        ["--install", "build", "--prefix", prefix],
    ):
        subprocess.run(["cmake", *step], cwd=clone, check=True)
    built = subprocess.check_output([clone / "build/lagtop", "--version"], text=True)
    shutil.rmtree(clone)

    lagtop.path = prefix / "bin/lagtop"
    assert lagtop.run("--version").stdout == built
    assert lagtop.group(kafka.bootstrap, billing)["lag"] == 4321
