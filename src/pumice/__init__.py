"""Memory for coding agents that knows when it has gone out of date."""
