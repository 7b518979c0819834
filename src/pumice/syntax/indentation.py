"""The blocks of a file by indentation alone, for when a syntax error spoils its tree."""

from collections.abc import Iterator

_CLOSER_OF = {b"("[0]: b")", b"["[0]: b"]", b"{"[0]: b"}"}
_CONTINUATIONS = (b")", b"]", b"}", b">", b"{", b"where\n", b"where ")
_DECORATORS = (b"@", b"#[")
_COMMENTS = (b"#", b"//", b"/*", b"* ", b"*/")


class Indentation:
    """Rows are numbered from 0. A block is a line and all that hangs below it."""

    def __init__(self, source: bytes) -> None:
        self.lines = source.split(b"\n")
        self._ends: dict[int, int] = {}
        self._parents: dict[int, int | None] = {}
        self._starts: dict[int, int] = {}
        # Blocks whose brackets are all closed: one more closing bracket is a stray.
        self._closed: set[int] = set()
        self._heads: list[int | None] = []
        open_heads: list[int] = []
        for row, line in enumerate(self.lines):
            if _is_code(line):
                self._place(row, open_heads)
            self._heads.append(open_heads[-1] if _is_code(line) else None)

    def end(self, row: int) -> int:
        """Return the last row of the block that a row opens or continues."""
        head = self._heads[row]
        return row if head is None else self._ends[head]

    def excerpts(self, row: int) -> Iterator[tuple[range, bytes]]:
        """Yield each block around a row, widest first, as a source text of its own.

        The text has the headers of the enclosing blocks, and keeps every line on its row.
        """
        heads, head = [], self._heads[row]
        while head is not None:
            heads.append(head)
            head = self._parents[head]
        before: list[bytes] = []
        for head in reversed(heads):
            rows = range(max(self._starts[head], len(before)), self._ends[head] + 1)
            closers = _closers(b"".join(before))
            before += [b""] * (rows.start - len(before))
            yield rows, b"\n".join([*before, *self.lines[rows.start : rows.stop], closers])
            before += [b""] * (head - len(before))
            before += self.lines[len(before) : self._header_end(head, row) + 1]

    def _place(self, row: int, open_heads: list[int]) -> None:
        line, sibling = self.lines[row], None
        continues = (line.lstrip() + b"\n").startswith(_CONTINUATIONS)
        while open_heads and self._depth(open_heads[-1]) >= _indent(line):
            is_level = self._depth(open_heads[-1]) == _indent(line)
            if continues and is_level and open_heads[-1] not in self._closed:
                break
            sibling = open_heads.pop()
        else:
            is_decorated = sibling is not None and _decorates(self.lines[sibling], line)
            self._starts[row] = self._starts[sibling or 0] if is_decorated else row
            self._parents[row] = open_heads[-1] if open_heads else None
            open_heads.append(row)
        if _without_comment(line).endswith((b":", b"}", b";")):
            self._closed.add(open_heads[-1])
        else:
            self._closed.discard(open_heads[-1])
        for head in open_heads:
            self._ends[head] = row

    def _depth(self, row: int) -> int:
        return _indent(self.lines[row])

    def _header_end(self, head: int, limit: int) -> int:
        rows = range(head, limit)
        return next((r for r in rows if _opens_body(self.lines[r])), head)


def _is_code(line: bytes) -> bool:
    code = line.strip()
    return code.startswith(_DECORATORS) or not (code in (b"", b"*") or code.startswith(_COMMENTS))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _decorates(above: bytes, line: bytes) -> bool:
    # `@Override void a() {` decorates itself, not the member after it.
    is_member = above.rstrip().endswith((b"}", b";", b") {"))
    return (
        above.lstrip().startswith(_DECORATORS) and not is_member and _indent(above) == _indent(line)
    )


def _without_comment(line: bytes) -> bytes:
    return line.partition(b" # ")[0].partition(b" // ")[0].rstrip()


def _opens_body(line: bytes) -> bool:
    code = _without_comment(line)
    return code.endswith((b":", b"{")) or code in (b"var (", b"type (")


def _closers(headers: bytes) -> bytes:
    expected: list[bytes] = []
    for byte in headers:
        if byte in _CLOSER_OF:
            expected.append(_CLOSER_OF[byte])
        elif expected and byte == expected[-1][0]:
            expected.pop()
    return b"".join(reversed(expected)) + b"\n"
