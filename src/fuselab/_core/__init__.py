"""Array types, options, errors, threads and compiled loops: what every layer stands on."""
