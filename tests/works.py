"""Work for jobs, in a module that worker processes can import."""

from functools import partial


def calling(function, *arguments):
    """Work that writes no file."""
    return partial(_call, function, arguments)


def _call(function, arguments, _drafts):
    return function(*arguments)
