"""Making names and numbers safe for formats that would take them for something else."""

import math
import re

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's \\, a bracket or a star would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in one_line(text))


def for_markdown(text: str) -> str:
    """An underscore inside a word is no markup, so ``ms_ssim`` stays readable."""
    markup = r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
    return re.sub(markup, r"\\\g<0>", one_line(text))


def for_spreadsheet(text: str) -> str:
    """An apostrophe wherever a formula could start. Some locales start a cell at a semicolon."""
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@])""", r"\1'", one_line(text))


def for_json(number: float) -> float | None:
    return number if math.isfinite(number) else None
