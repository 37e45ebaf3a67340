"""Networks in plain torch, behind one trainer and one beam search.

A new network is one module here, like `stacked_lstm.py`, named in `registry.NETWORKS`.
"""
