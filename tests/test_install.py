"""The pinned versions agree with pyproject.toml, and the systemd unit gives the station folders that it can write."""

import os
import subprocess
import sys
import tomllib
from pathlib import PurePosixPath

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
DATA_PACKAGES = {"certifi", "tzdata"}  # their versions are dates


def pins():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def requirements():
    texts = list(PROJECT["dependencies"])
    for extra in PROJECT["optional-dependencies"].values():
        texts.extend(extra)
    return [Requirement(text) for text in texts]


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_each_dependency_has_one_pin_within_its_range(python, platform):
    environment = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": platform}
    versions = {}
    for pin in pins():
        if pin.marker is None or pin.marker.evaluate(environment):
            (specifier,) = pin.specifier
            assert specifier.operator == "=="
            assert pin.name not in versions
            versions[pin.name] = specifier.version
    for requirement in requirements():
        version = versions.get(canonicalize_name(requirement.name))
        assert version, f"{requirement} is not pinned. Run `make constraints`."
        assert requirement.specifier.contains(version, prereleases=True), f"{requirement} is pinned at {version}"


def test_the_pins_name_no_index_and_no_cuda():
    text = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    for word in ("://", "--", "+cpu", "nvidia", "cuda"):
        assert word not in text


def test_each_library_is_capped():
    for requirement in map(Requirement, PROJECT["dependencies"]):
        if requirement.name not in DATA_PACKAGES:
            assert {specifier.operator for specifier in requirement.specifier} == {">=", "<"}, requirement


def test_the_unit_may_open_microphones_and_cameras():
    unit = (ROOT / "deploy" / "monitor.service").read_text(encoding="utf-8")
    assert "SupplementaryGroups=audio video" in unit.splitlines()


def test_under_the_unit_every_cache_is_in_the_folder_that_systemd_makes():
    pytest.importorskip("huggingface_hub")
    environment = {"PATH": os.environ["PATH"], "HOME": "/nonexistent"}
    made = []
    for line in (ROOT / "deploy" / "monitor.service").read_text(encoding="utf-8").splitlines():
        key, _, value = line.partition("=")
        if key == "Environment":
            environment.update(word.split("=") for word in value.split())
        elif key == "CacheDirectory":
            made.append(PurePosixPath("/var/cache", value))
    program = (
        "import os, platformdirs; from huggingface_hub import constants;"
        "print(constants.HF_HUB_CACHE, constants.HF_XET_CACHE, platformdirs.user_cache_dir('monitor'),"
        "os.environ['NUMBA_CACHE_DIR'])"
    )
    caches = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()
    (folder,) = made
    assert [PurePosixPath(cache).is_relative_to(folder) for cache in caches] == [True] * 4
