"""From files to files: single jobs, batches, resuming, and spreading them over a cluster."""
