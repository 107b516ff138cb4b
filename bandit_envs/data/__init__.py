"""Reading users' files, DataFrames and arrays into the arrays that problems replay.

``tables`` finds the cells, and ``shapes`` tells which shape they have. Each shape has a reader of
its own: ``click_table``, ``labelled``, ``log`` and ``totals``. The last two share ``grouping``.
No statistics are done here.

Each name loads on first use, so that importing ``options`` does not import pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
