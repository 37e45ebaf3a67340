"""Scoring files and systems, with no task."""
