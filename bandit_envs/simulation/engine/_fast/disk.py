"""Compiled programs kept on disk, in the folder that ``BANDIT_ENVS_CACHE_DIR`` names.

JAX's own cache finds a program only after tracing it, which takes longer than most runs do.
An entry is machine code in a pickle, so nobody else should be able to write to the folder.
"""

import functools
import hashlib
import io
import logging
import os
import pickle
import platform
import sys
import zlib
from pathlib import Path
from types import FunctionType
from typing import Any

import equinox
import jax
import jaxlib.version

import bandit_agents
from bandit_agents.saving import writing

_FOLDER = "BANDIT_ENVS_CACHE_DIR"
_MOST_ENTRIES = 200
#: The packages whose code a key may name. A change to any of them either changes `_versions`, or
#: cannot change a program.
_KNOWN = {"bandit_agents", "bandit_envs", "builtins", "equinox", "jax", "jaxlib", "numpy"}

_log = logging.getLogger("bandit_envs")


def is_on() -> bool:
    """Whether the cache is in use. It is off with several devices, or if JAX's own cache is on."""
    uses_jaxs_cache = bool(jax.config.values["jax_compilation_cache_dir"])
    return bool(os.environ.get(_FOLDER)) and jax.local_device_count() == 1 and not uses_jaxs_cache


def path_for(key: Any) -> Path | None:
    """Return the key's file, or None if the cache is off or the key's code may change unseen."""
    if not is_on():
        return None
    try:
        _OnlyKnownCode(file := io.BytesIO()).dump((key, _versions()))
    except (pickle.PicklingError, TypeError):
        return None
    return Path(os.environ[_FOLDER], f"{hashlib.sha256(file.getvalue()).hexdigest()}.program")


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


class _OnlyKnownCode(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # with no memo, equal values give equal bytes

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        is_unknown = is_code and str(value.__module__).partition(".")[0] not in _KNOWN
        # a bare object marks a program that equals no other
        if is_unknown or type(value) is object:
            raise pickle.PicklingError(value)
        return NotImplemented
