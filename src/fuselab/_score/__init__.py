"""Scoring: which metrics apply, the images that they compare, and the targets in those."""
