"""Tokens. Only a hash of each is stored, and it is looked up on every request."""

import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from pumice.code.identity.project import key_of, valid_id
from pumice.errors import NotFound, PumiceError
from pumice.notes.dates import timestamp
from pumice.privacy.admit import checked_text
from pumice.records.ids import resolve_prefix
from pumice.records.model import new_id
from pumice.server.registry import Registry

PREFIX = "pumice_"
_KIND = "token"


class Forbidden(PumiceError):
    """The token is valid, and does not reach this far."""

    code = "forbidden"


class Token(NamedTuple):
    """What a token may do. With no `projects`, it reaches every project."""

    id: str
    name: str
    projects: list[str]
    read_only: bool
    created: str

    def reaches(self, project_id: str) -> bool:
        return not self.projects or key_of(project_id) in map(key_of, self.projects)

    def require(self, project_id: str, *, write: bool = False) -> None:
        hint = "Ask whoever runs the server for another."
        if not self.reaches(project_id):
            raise Forbidden("This token is not for that project", hint=hint)
        if write and self.read_only:
            raise Forbidden("This token is read-only", hint=hint)


def new_token(name: str, projects: Sequence[str], *, read_only: bool) -> tuple[str, Token]:
    """Return a secret and what it grants. Nothing is stored yet."""
    ids = [valid_id(project) for project in projects]
    token = Token(new_id(), checked_text("name", name, 80), ids, read_only, timestamp())
    return f"{PREFIX}{secrets.token_hex(24)}", token


def grant(registry: Registry, secret: str, token: Token) -> None:
    registry.put(_KIND, {_hashed(secret): token._asdict()})
    registry.put("server", {"has had a token": True})


def has_had_a_token(registry: Registry) -> bool:
    """Tell a first start from one after every token was revoked."""
    return bool(registry.get("server", "has had a token"))


def token_for(registry: Registry, secret: str) -> Token | None:
    fields = registry.get(_KIND, _hashed(secret)) if secret else None
    return Token(**fields) if fields else None


def list_tokens(registry: Registry) -> list[Token]:
    tokens = (Token(**fields) for fields in registry.all(_KIND).values())
    return sorted(tokens, key=lambda token: token.created)


def revoke(registry: Registry, prefix: str, *, dry_run: bool = False) -> Token:
    """Remove the token whose id has this unique prefix."""
    tokens = {hashed: Token(**fields) for hashed, fields in registry.all(_KIND).items()}
    hashes = {token.id: hashed for hashed, token in tokens.items()}
    # The secret itself names its token too.
    hashed = hashes.get(resolve_prefix(prefix, hashes) or "", _hashed(prefix))
    if hashed not in tokens:
        raise NotFound("No token has that id", hint="Run `pumice token list` to see the ids.")
    if not dry_run:
        registry.put(_KIND, {hashed: None})
    return tokens[hashed]


def _hashed(secret: str) -> str:
    # A secret is 192 random bits, so a fast hash is as safe as a slow one.
    return sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()
