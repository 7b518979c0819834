"""Disposable views of the vaults' files."""
