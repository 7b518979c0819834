from fake_secrets import password, token
from memory_support import holders, served
from support import edit

import pumice


def test_no_field_carries_a_credential_to_the_disk(memory, repo, home):
    secrets = [token(seed=n) for n in range(8)]
    body, title, tag, key, value, revised, reason, agent = secrets

    saved = pumice.Memory(repo.root, agent=agent).remember(
        f"Deploy with {body} only.", title=f"Use {title}", tags=tag, key=key, value=value
    )
    assert saved.redactions == ["github-token"] * 5
    assert served(memory) == ["Deploy with [redacted] only."]
    memory.retire(memory.revise(saved.id, f"{revised} deploys.").id, f"{reason} leaked.")

    assert [file for secret in secrets for file in holders(home, secret[4:20])] == []


def test_a_value_that_its_key_makes_a_credential_is_redacted(memory, home):
    saved = memory.remember("The staging login.", key="db_password", value=f"{password(1)} too")
    revised = memory.revise(saved.id, "The new staging login.", value=password(2))

    assert saved.redactions
    assert memory.show(saved.id).history[0].value == "[redacted]"
    assert revised.redactions
    assert memory.list().results[0].value == "[redacted]"
    assert holders(home, password(1)) == holders(home, password(2)) == []


def test_what_a_person_types_is_redacted_before_the_index(memory, home, folder):
    edit(memory.remember("Deploy with care.", title="Deploys").file, "care", token(seed=1))
    note = f"---\nkey: db_password\nvalue: {password()}\n---\nLog in with {token(seed=2)}."
    (folder / "Login.md").write_bytes(note.encode())

    assert served(memory) == ["Deploy with [redacted].", "Log in with [redacted]."]
    for secret in (token(seed=1)[4:], token(seed=2)[4:], password()):
        assert holders(home / "cache", secret) == holders(home / "state", secret) == []


def test_a_credential_in_a_typed_notes_name_is_not_copied_into_its_revision(memory, folder):
    (note := folder / f"{token()}.md").write_bytes(b"Rotate it monthly.")

    memory.revise(memory.list().results[0].id, "Rotate it weekly.")

    assert holders(folder, token()[4:20]) == [note]
