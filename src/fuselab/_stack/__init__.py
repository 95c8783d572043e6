"""Focus stacking, in five stages: open, register, align, a method, and finish."""
