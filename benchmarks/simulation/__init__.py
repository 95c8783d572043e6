"""Simulated scenes with a known truth, for tuning, benchmarks and tests."""
