from hashlib import sha256

import pytest

from pumice.banks.naming import derived_bank


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ("git@GitHub.com:Acme/CRM.git", "github.com/Acme/CRM"),
        ("https://user:word@GitHub.com:8443/Acme/crm.GIT?x=1#y", "github.com/Acme/crm"),
        ("ssh://git@ssh.github.com:443/acme/crm.git", "ssh.github.com/acme/crm"),
        ("example.com/acme/crm", "example.com/acme/crm"),
        ("https://example.com/acme/crm/", "example.com/acme/crm/"),
    ],
)
def test_the_id_follows_the_origin(repo, origin, expected):
    repo.git("remote", "add", "origin", origin)

    assert derived_bank(repo.write("a/b.py", "").parent) == f"tsforge:{expected}"


@pytest.mark.parametrize("origin", ["", "deploy@example.com:acme/crm.git"])
def test_without_a_usable_origin_the_id_follows_the_root(repo, origin):
    if origin:
        repo.git("remote", "add", "origin", origin)
    digest = sha256(str(repo.root.resolve()).encode()).hexdigest()[:32]

    assert derived_bank(repo.write("a/b.py", "").parent) == f"tsforge:path:{digest}"
