"""Measuring motion and exposure between images, and resampling them to match."""
