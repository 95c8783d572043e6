#!/bin/sh
# Runs the Python that lies beside this file. -I keeps any other Python's settings out.
self=$(readlink -f -- "$0")
exec "${self%/*}/python/bin/python" -I -m fuselab._cli.app "$@"
