"""Puts the kernels' library into a wheel, or beside the source of an editable install."""

import os
import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        tool = runpy.run_path(str(Path(self.root, "native", "build.py")))
        target = os.environ.get("FUSELAB_TARGET") or tool["this_computer"]()
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            tool["build"](target, tool["PACKAGE"] / "_native")
        else:
            library = tool["build"](target, Path(self._folder.name))
            build_data["force_include"][str(library)] = f"fuselab/_native/{library.name}"
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{tool['TARGETS'][target].wheel_tag}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
