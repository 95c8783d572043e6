"""Depth from focus: a record of each frame's contrast, and the map that is made from it."""
