import pytest
from memory_support import holders
from serving import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running


def test_only_health_answers_without_a_token(server):
    assert server.request("GET", "/health", token="").json["status"] == "healthy"
    for path in ("/", "/version", "/openapi.json", "/mcp", "/ui/", "/v1/default/banks", "/t//x"):
        assert server.request("GET", path, token="").status == 401
        assert server.request("GET", path, token="pumice_wrong").status == 401


def test_the_first_token_is_printed_once_stored_hashed_and_never_logged(home, tmp_path):
    with open(tmp_path / "log", "wb") as log, serving(log=log) as server:
        assert server.request("GET", f"/t/{server.token}/nowhere", token="").status == 404
        server.request("GET", f"/mistyped/{server.token}/x", token="")
    with serving() as again:
        assert again.token is None

    assert "GET /nowhere 404" in (tmp_path / "log").read_text(encoding="utf-8")
    assert holders(tmp_path, server.token.removeprefix("pumice_")) == []


def test_a_revoked_token_stops_working_at_once(server, pumice):
    made = pumice.json("token", "create", "--project", "shop", "--read-only")
    assert server.request("GET", "/nowhere", token=made["token"]).status == 404
    assert made["id"] in [token["id"] for token in pumice.json("token", "list")["tokens"]]

    pumice.json("token", "revoke", made["id"][:8])

    assert server.request("GET", "/nowhere", token=made["token"]).status == 401


def test_foreign_hosts_and_origins_are_refused(server):
    assert server.request("GET", "/nowhere", Host="elsewhere.example").status == 403
    for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert server.request("GET", "/nowhere", Origin=origin).status == 403
    assert server.request("GET", "/nowhere", Origin=server.url).status == 404


def test_size_and_rate_are_refused_with_their_limits():
    with serving("--rate", "2", "--allow-host", "Team.example") as server:
        large = server.request("POST", "/x", Content_Length="999999999", Host="team.example")
        answers = [server.request("GET", "/x") for _ in range(40)]

    assert (large.status, "8 MiB" in large.json["detail"]) == (413, True)
    assert {answer.status for answer in answers} == {404, 429}


def test_a_busy_port_is_one_clear_line(server, pumice):
    outcome = pumice("serve", "--port", server.url.rpartition(":")[2])

    assert outcome.status == 1 and "--port" in outcome.err
