"""Saying in words whether a lead is significant."""

from ..statistics import Column

LEVEL = 0.05


def verdict(column: Column) -> str:
    if len(column.scenes) < 2 or len(column.cells) < 2:
        return "A test needs two methods and two scenes with this score."
    cells = column.cells
    best = [method for method, cell in cells.items() if cell.rank == 1]
    if len(best) == len(cells):
        return "All methods tie."
    lead = f"{_listed(best)} {'leads' if len(best) == 1 else 'share the lead'}"
    close = [method for method, cell in cells.items() if cell.p >= LEVEL]
    clear = [method for method, cell in cells.items() if cell.p < LEVEL]
    if not close:
        return f"{lead}, and the lead over every other method is significant."
    if not clear:
        return f"{lead}, but the lead is not significant over any other method."
    return f"{lead}. The lead is significant over {_listed(clear)}, but not over {_listed(close)}."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
