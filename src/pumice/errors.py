"""Every error that Pumice raises on purpose. Only entry points print them."""


class PumiceError(Exception):
    """A refusal or failure, with its cause and the next step."""

    code = "failed"
    may_quote = True
    """It may hold words of a note, of code or of a server, so a model gets it in the fence."""

    def __init__(self, message: str, *, hint: str, quotes: bool = False) -> None:
        super().__init__(message)
        self.may_quote |= quotes
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}"

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle would call the constructor without the hint, and a process pool would hang.
        return Exception.__new__, (type(self), *self.args), vars(self)


class InvalidInput(PumiceError):
    """What the caller passed is malformed."""

    code = "invalid-input"
    may_quote = False


class LimitExceeded(InvalidInput):
    """An input is larger than Pumice accepts."""

    code = "limit-exceeded"


class InvalidAnchor(InvalidInput):
    """An anchor does not name one piece of code in the checkout."""

    code = "invalid-anchor"
    may_quote = True


class InvalidNote(PumiceError):
    """A note does not follow its format."""

    code = "invalid-note"


class InvalidConfig(PumiceError):
    """A setting, or the file that holds the settings, cannot be used."""

    code = "invalid-config"


class NotFound(PumiceError):
    """No memory or note goes by the given name."""

    code = "not-found"
    may_quote = False


class Conflict(PumiceError):
    """The request was made against a state that is not the current one."""

    code = "conflict"


class StorageError(PumiceError):
    """A file or database could not be read or written."""

    code = "storage"


class Unavailable(StorageError):
    """A store cannot be reached, which says nothing about what it holds."""

    code = "unavailable"


class TimedOut(Unavailable):
    """A server did not answer in the time that was left."""
