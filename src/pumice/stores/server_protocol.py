"""What a Pumice server and its clients agree on."""

PROJECTS = "/api/projects"
MAX_SERVED_BYTES = 4 * 1024 * 1024
"""The largest note that a server takes. In base64 it still fits in one request."""
