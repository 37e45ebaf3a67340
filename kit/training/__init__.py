"""Baselines on a task's tracks: training, translating and sweeps."""
