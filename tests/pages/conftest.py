from sharing.conftest import desktop, laptop, unconnected, vault  # noqa: F401
