"""The compiled kernels of ``native/``, behind wrappers that check each array before the call."""
