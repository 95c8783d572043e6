"""Stage 3, decide: from evidence to a plan. It runs no method, and warns of nothing itself."""
