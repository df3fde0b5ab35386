"""The kernels on each instruction set, with bounds checked, from the cache, and without one."""

import json
import os
import subprocess
import sys

import pytest
from llvmlite import binding

from tests.dsp.test_mfcc import TOLERANCE
from tests.support import ROOT

# Numba keeps the host's features unless they are named too, whatever the CPU's name.
TARGETS = {
    "avx512": ("skylake-avx512", "+avx512f", 16),
    "avx2": ("haswell", "+avx2,+fma", 8),
    "generic": ("generic", "", 8),
}


def probe(tmp_path, *arguments, **settings):
    """Run kernel_probe.py with these NUMBA_ variables, check its accuracy, and return what it found."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for name, value in settings.items():
        environment[f"NUMBA_{name}"] = value
    command = [sys.executable, "-m", "tests.dsp.kernel_probe", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["worst"] < TOLERANCE
    return result


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.slow
def test_right_on_each_target_and_then_cached(target, tmp_path):
    name, features, lanes = TARGETS[target]
    main_feature = features.split(",")[0].removeprefix("+")
    if main_feature and not binding.get_host_cpu_features().get(main_feature):
        pytest.skip(f"this CPU has no {target}")
    first = probe(tmp_path, CPU_NAME=name, CPU_FEATURES=features)
    assert first["lanes"] == lanes
    assert not first["cached"]
    second = probe(tmp_path, CPU_NAME=name, CPU_FEATURES=features)
    assert second["cached"]


@pytest.mark.slow
def test_no_access_is_out_of_bounds(tmp_path):
    assert probe(tmp_path, "bounds", BOUNDSCHECK="1")["checked"]


@pytest.mark.slow
def test_works_with_nowhere_to_cache(tmp_path):
    assert not probe(tmp_path, CACHE_LOCATOR_CLASSES="ZipCacheLocator")["cached"]
