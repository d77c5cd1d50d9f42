"""Trajectory files, recording and checked replay."""
