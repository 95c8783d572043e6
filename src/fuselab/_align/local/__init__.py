"""Motion that no one transform describes: wind, a live subject, a rolling shutter, parallax."""
