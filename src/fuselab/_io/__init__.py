"""Reading, writing and finding files: codecs, metadata, tables and atomic output."""
