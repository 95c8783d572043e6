"""The adaptive stacking method."""
