"""Compiled programs kept on disk, in the folder that ``BANDIT_ENVS_CACHE_DIR`` names.

JAX's own cache finds a program only after tracing it, which takes longer than most runs do.
An entry is machine code in a pickle, so nobody else should be able to write to the folder.
"""

import functools
import hashlib
import logging
import os
import pickle
import platform
import sys
import zlib
from pathlib import Path
from typing import Any

import equinox
import jax
import jaxlib.version

import bandit_agents
from bandit_agents.saving import writing

_FOLDER = "BANDIT_ENVS_CACHE_DIR"
_MOST_ENTRIES = 200
_log = logging.getLogger("bandit_envs")


def path_for(key: Any) -> Path | None:
    """Return the file for a key of plain values, or None if there is no key or the cache is off.

    It is off with several devices, or if JAX's own cache is on.
    """
    folder, jaxs_cache = os.environ.get(_FOLDER), jax.config.values["jax_compilation_cache_dir"]
    if key is None or not folder or jaxs_cache or jax.local_device_count() > 1:
        return None
    return Path(folder, f"{hashlib.sha256(f'{key!r}{_versions()}'.encode()).hexdigest()}.program")


def load(path: Path | None) -> Any:
    """Read an entry, or return None if it is missing or damaged."""
    if path is None or not path.exists():
        return None
    try:
        return pickle.loads(zlib.decompress(path.read_bytes()))  # zlib has a checksum
    except (OSError, zlib.error, jax.errors.JaxRuntimeError) as error:
        _log.info("A cached program cannot be read, and is compiled again: %s", error)
        return None


def save(path: Path, entry: Any) -> None:
    """Write an entry, and delete the oldest. The cache only saves time, so it may fail."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with writing(path) as file:
            file.write(zlib.compress(pickle.dumps(entry), 1))
        entries = sorted(path.parent.glob("*.program"), key=os.path.getmtime)
        for old in entries[:-_MOST_ENTRIES]:
            old.unlink()
    except (OSError, NotImplementedError, jax.errors.JaxRuntimeError) as error:
        _log.info("A compiled program cannot be kept on disk: %s", error)


@functools.cache
def _versions() -> str:
    """Describe this package's source, the libraries' versions and the machine, for a cache key."""
    packages = Path(bandit_agents.__file__).parent, Path(__file__).parents[3]
    files = sorted(file for package in packages for file in package.rglob("*.py"))
    source = zlib.crc32(b"".join(file.read_bytes() for file in files))
    libraries = sys.version, jax.__version__, jaxlib.version.__version__, equinox.__version__
    machine = platform.machine(), _cpu_features(), jax.devices()[0].device_kind
    settings = sorted(item for item in os.environ.items() if item[0].startswith(("JAX_", "XLA_")))
    return repr((source, libraries, machine, settings))


def _cpu_features() -> str:
    """What the processor can do. XLA would load a program for another one, and then crash."""
    details = Path("/proc/cpuinfo")
    if not details.exists():  # the name of the machine and of its processor must do
        return f"{platform.node()} {platform.processor()}"
    lines = details.read_text().splitlines()
    return next((line for line in lines if line.startswith(("flags", "Features"))), platform.node())
