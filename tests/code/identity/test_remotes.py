from pathlib import Path

import pytest

from pumice import Memory
from pumice.code.identity.remotes import repository_id

AZURE = "dev.azure.com/acme/shop/crm"
SSH_SETTINGS = """
Include conf.d/* config
Host github.com-work hub  # two accounts
    HostName = "github.com"
Host port443
    hostname ssh.github.com
Host git.example.com
    HostName 10.0.0.5
Host tunnel
    HostName localhost
Match exec "touch ran"
    HostName wrong.example.com
Match originalhost matched
    HostName gitlab.com
Host box-* !box-b
    HostName %h.example.com
"""


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:acme/crm.git", "github.com/acme/crm"),
        ("https://GitHub.com/acme/crm.git/", "github.com/acme/crm"),
        ("https://me:p@s/s@github.com/acme/crm?ref=main", "github.com/acme/crm"),
        ("ssh://git@ssh.github.com:443/acme/crm.git", "github.com/acme/crm"),
        ("git@ssh.dev.azure.com:v3/acme/shop/crm", AZURE),
        ("https://acme@dev.azure.com/acme/shop/_git/crm", AZURE),
        ("https://example.com:8443/@acme/crm", "example.com/@acme/crm"),
        ("ssh://git@example.com/@acme/crm", "example.com/@acme/crm"),
        ("https://www.github.com/acme/crm", "github.com/acme/crm"),
        ("https://acme.visualstudio.com/shop/_git/crm", AZURE),
        ("https://acme.visualstudio.com/DefaultCollection/shop/_git/_optimized/crm", AZURE),
        ("acme@vs-ssh.visualstudio.com:v3/acme/shop/crm", AZURE),
        ("ssh://acme@vs-ssh.visualstudio.com:22/DefaultCollection/shop/_ssh/crm", AZURE),
        ("https://dev.azure.com/acme/_git/crm", "dev.azure.com/acme/crm/crm"),
        ("https://git.example.com/scm/shop/crm.git", "git.example.com/shop/crm"),
        ("https://git.example.com/bitbucket/scm/~dana/crm.git", "git.example.com/~dana/crm"),
        ("ssh://git@git.example.com:7999/shop/crm.git", "git.example.com/shop/crm"),
        ("https://gitlab.com/scm/shop/crm", "gitlab.com/scm/shop/crm"),
        ("https://git.example.com/scm/crm", "git.example.com/scm/crm"),
        ("C:\\code\\crm", ""),
        ("file:///code/crm", ""),
    ],
)
def test_every_form_of_a_remote_gives_one_id(url, expected):
    assert repository_id(url) == expected


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("git@github.com-work:acme/crm", "github.com"),
        ("ssh://git@hub/acme/crm", "github.com"),
        ("port443:acme/crm", "github.com"),
        ("included:acme/crm", "codeberg.org"),
        ("matched:acme/crm", "gitlab.com"),
        ("box-a:acme/crm", "box-a.example.com"),
        ("box-b:acme/crm", "box-b"),
        ("tunnel:acme/crm", "tunnel"),
        ("git@git.example.com:acme/crm", "git.example.com"),
        ("https://hub/acme/crm", "hub"),
    ],
)
def test_an_ssh_alias_stands_for_its_host(url, host):
    (Path.home() / ".ssh/conf.d").mkdir(parents=True)
    (Path.home() / ".ssh/config").write_text(SSH_SETTINGS)
    (Path.home() / ".ssh/conf.d/more").write_text("Host included\n HostName codeberg.org\n")

    assert repository_id(url) == f"{host}/acme/crm"


@pytest.mark.parametrize(
    ("written", "contacted", "host"),
    [
        ("https://github.com/", "https://mirror.example.com/github/", "github.com"),
        ("https://git.example.com/", "/srv/mirror/", "git.example.com"),
        ("work:", "https://git.example.com/", "git.example.com"),
        ("git@github.com-work:", "git@github.com:", "github.com"),
    ],
)
def test_a_mirror_or_a_shorthand_names_the_repository_itself(repo, written, contacted, host):
    repo.git("remote", "add", "origin", f"{written}acme/crm.git")
    repo.git("config", f"url.{contacted}.insteadOf", written)

    assert Memory(repo.root).status().project.id == f"{host}/acme/crm"
