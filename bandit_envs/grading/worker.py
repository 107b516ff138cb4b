"""The script of the process that runs one submission on one task.

It loads `coursework` without the packages around it. So it starts quickly, and no problem's rates
are in its memory.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    coursework = ModuleType("bandit_envs.grading.coursework")
    coursework.__path__ = [str(Path(__file__).with_name("coursework"))]
    sys.modules[coursework.__name__] = coursework
    importlib.import_module(f"{coursework.__name__}.serving").main()
