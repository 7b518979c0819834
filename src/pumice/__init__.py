"""Memory for coding agents that knows when it has gone out of date."""

from pumice.errors import PumiceError

# Every entry point imports this module first, so it loads nothing else until that is used.
lazy from pumice.api import Memory
lazy from pumice.vault import Vault

__version__ = "0.1.0"
__all__ = ["Memory", "PumiceError", "Vault"]
