"""Stored scores, ranked: a track's standings and the overall ranking."""
