"""The review pages, for `pumice ui` and for the server."""
