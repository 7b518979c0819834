"""Clients for banks: other programs' memory stores, which a project may use."""
