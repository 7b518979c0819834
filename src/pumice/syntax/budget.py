"""A bound on the work that one question about a source file may take.

A parser's error recovery, and a node's search for its parent, take quadratic time on text that is
generated, minified or no code at all. Work is counted and never timed, so that the same bytes get
the same answer on every machine.
"""

from pumice.errors import InvalidAnchor

# A step is about the work of visiting one node of a tree: a few microseconds.
_STEPS = 1_000_000
_LEVELS_PER_STEP = 64


class TooIntricate(InvalidAnchor):
    """A file's symbols cannot be read within the budget."""

    def __init__(self) -> None:
        super().__init__(
            "The file is too large or tangled to read its symbols",
            hint="Anchor some of its lines, or the whole file.",
        )


class Budget:
    """The steps taken so far."""

    def __init__(self) -> None:
        self.spent = 0

    @property
    def is_spent(self) -> bool:
        return self.spent > _STEPS

    def step(self, count: int = 1, *, depth: int = 0) -> None:
        """Count some work, done this deep in a tree. Raises TooIntricate once it is too much."""
        self.spent += count + depth // _LEVELS_PER_STEP
        if self.is_spent:
            raise TooIntricate
