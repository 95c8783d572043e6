"""Stage 2, measure: one reduced reading of each frame. It gives numbers, and no verdicts."""
