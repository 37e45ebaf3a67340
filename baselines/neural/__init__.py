"""Networks in plain torch, behind one trainer and one beam search.

A new network is one module here, like `stacked_lstm.py`, named in `registry.NETWORKS`.
"""

import os

# By default torch's idle threads spin for milliseconds, which starves the working ones on a busy
# machine. This still bridges the gap between two operations. It is read when torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
