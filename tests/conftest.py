import gc
import itertools
import os
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

os.environ["MPLBACKEND"] = "agg"
gc.set_threshold(50_000)  # JAX keeps so many objects that collecting took a tenth of the time

REPOSITORY = Path(__file__).parents[1]
_UNUSED_HORIZONS = itertools.count(12_345)
_TESTS_RUN = itertools.count()


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's data, which the project may not ship."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs third-party data in ../shared/data, which the project may not ship")
    return folder


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """Runs ``bandit-envs`` as a user does, with a compilation cache of the tests' own."""
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}

    def run(*arguments, cwd=None, wait=True):
        line = [sys.executable, "-m", "bandit_envs.cli", *map(str, arguments)]
        settings = {"cwd": cwd, "env": env, "text": True, "encoding": "utf-8"}
        if wait:
            return subprocess.run(line, capture_output=True, timeout=600, **settings)
        return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **settings)

    return run


@pytest.fixture(scope="session")
def python():
    """Runs code in a new interpreter, and returns what it prints."""

    def run(code, **env):
        line = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def compilations():
    """The list grows with each program that XLA compiles."""
    import jax

    seen = []

    def listen(event, *details, **more):
        if event.endswith("backend_compile_duration"):
            seen.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    jax.jit(lambda x: x + 1)(0)
    assert seen, "JAX has renamed the event, so no test would ever see a compilation"
    seen.clear()
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture
def sees_a_compilation(compilations):
    """Whether `compare` on a horizon that no other test uses adds to ``compilations``."""

    def check():
        from bandit_agents import Random
        from bandit_envs.experiments import compare

        compilations.clear()
        compare("ThumbnailBandit-v0", [Random()], runs=1, horizon=next(_UNUSED_HORIZONS))
        return bool(compilations)

    return check


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a test marked ``sample(n, thorough=m)``, n cases are usual and m are thorough ones.

    The rest are exhaustive. The name of the test picks the m, so that together they cover more.
    """
    for name, cases in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
        cases = list(cases)
        if marker := cases[0].get_closest_marker("sample"):
            (count,) = marker.args
            usual = {(2 * part + 1) * len(cases) // (2 * count) for part in range(count)}
            others = [case for place, case in enumerate(cases) if place not in usual]
            random.Random(name).shuffle(others)
            for place, case in enumerate(others):
                is_thorough = place < marker.kwargs.get("thorough", len(others))
                case.add_marker("thorough" if is_thorough else "exhaustive")


@pytest.fixture(autouse=True)
def forget_programs_before_the_mappings_run_out():
    """The tests' own jitted functions add up, and Linux allows 65,530 memory mappings."""
    yield
    maps, jax = Path("/proc/self/maps"), sys.modules.get("jax")
    is_due = jax and next(_TESTS_RUN) % 10 == 0 and maps.exists()
    if is_due and maps.read_bytes().count(b"\n") > 40_000:
        jax.clear_caches()
        gc.collect()
