"""A bound on the work that one question about a source file may take.

A parser's error recovery, and a node's search for its parent, take quadratic time on text that is
generated, minified or no code at all.
"""

from time import thread_time

from pumice.errors import InvalidAnchor

# Processor time, so that a busy machine gives the same answers as an idle one.
_SECONDS = 2.0
_STEPS_BETWEEN_LOOKS = 32


class TooIntricate(InvalidAnchor):
    """A file's symbols cannot be read in good time."""

    def __init__(self) -> None:
        super().__init__(
            f"The file is too large or tangled to read its symbols within {_SECONDS:g} s",
            hint="Anchor some of its lines, or the whole file.",
        )


class Budget:
    """Starts running when it is made."""

    def __init__(self) -> None:
        self._end = thread_time() + _SECONDS
        self._steps = 0

    @property
    def is_spent(self) -> bool:
        return thread_time() > self._end

    def step(self) -> None:
        """Count a small piece of work. Raises TooIntricate once the time is up."""
        self._steps += 1
        if not self._steps % _STEPS_BETWEEN_LOOKS and self.is_spent:
            raise TooIntricate
