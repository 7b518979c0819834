"""Jupyter notebooks as the code that they hold."""

import json
from contextlib import suppress


def notebook_code(text: str) -> str:
    """Return a notebook's cells, each line where the file has it, without their outputs."""
    lines: list[str] = []
    at = row = 0
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for cell in json.loads(text)["cells"]:
            found = max(at, text.find('"source"', at))
            row, at = row + text.count("\n", at, found), found
            for line in "".join(cell["source"]).splitlines():
                found = text.find(json.dumps(line, ensure_ascii=False)[1:-1], at)
                row += text.count("\n", at, found) if found > at else 0
                at = max(at, found)
                lines += [""] * (row - len(lines))
                lines.append(line if cell["cell_type"] == "code" else f"# {line}")
        return "\n".join(lines)
    return text
