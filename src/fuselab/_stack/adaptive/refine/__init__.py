"""The second pass of the adaptive method, which lifts the veil beside near objects."""
