"""Calls through `np.*` that have a tensor among their arguments."""

from . import arranging as arranging  # these four fill the table of functions
from . import computing as computing
from . import functions as functions
from . import giving_arrays as giving_arrays
from . import reductions as reductions
from . import ufuncs as ufuncs
