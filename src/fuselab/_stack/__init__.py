"""Focus stacking, in six stages: open, measure, decide, apply, fuse and check."""
