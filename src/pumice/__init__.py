"""Memory for coding agents that knows when it has gone out of date."""

from pumice.errors import PumiceError

__version__ = "0.1.0"
__all__ = ["Memory", "PumiceError", "Vault"]

# Every entry point imports this module first, so it loads nothing, `typing` included.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pumice.api import Memory
    from pumice.vault import Vault
else:

    def __dir__():
        return sorted({*globals(), *__all__})

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'pumice' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("pumice.vault" if name == "Vault" else "pumice.api"), name)
