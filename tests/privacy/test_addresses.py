import ipaddress
import random

import pytest

from pumice.privacy.addresses import mask_places, private_places

SURROUNDINGS = ["§", "See §.", "(`§`)", 'at "§", then', "İ 地址：§。"]


@pytest.mark.parametrize(
    "address",
    [
        "10.0.0.5",
        "192.168.1.20",
        "169.254.10.1",
        "fd12:3456:789a::1",
        "fe80::1ff:fe23:4567:890a",
        "db.internal",
        "Build-01.EU.corp",
        "nas.lan",
        "printer.local",
        "api.default.svc.cluster.local",
        "router.home.arpa",
        "wiki.corp.example.com",
    ],
)
def test_a_private_address_is_found_and_masked(address):
    for around in [*SURROUNDINGS, "https://§/a", "ssh deploy@§"]:
        text = around.replace("§", address)

        assert private_places(text) == [address]
        assert mask_places(text) == around.replace("§", "[private address]")


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("/home/dev/shop/app.py", "~/shop/app.py"),
        ("/home/first.last", "~"),
        ("/Users/zoë/Library", "~/Library"),
        ("/root/.ssh/config", "~/.ssh/config"),
        ("/mnt/c/Users/dev/shop", "~/shop"),
        ("C:\\Users\\First Last\\shop", "~\\shop"),
        ("c:\\\\Users\\\\dev\\\\shop", "~\\\\shop"),
        ("D:/Users/dev/shop", "~/shop"),
    ],
)
def test_a_home_folder_is_found_and_shortened(path, masked):
    for around in [*SURROUNDINGS, "file://§", "DATA=§", "文件在§，"]:
        text = around.replace("§", path)

        assert private_places(text) == [path]
        assert mask_places(text) == around.replace("§", masked)


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:3000, 127.0.0.1, ::1 and 0.0.0.0",
        "host.docker.internal",
        "threading.local and threading.local()",
        ".env.local, .env.development.local and settings.local.json",
        "CLAUDE.local.md and /etc/rc.local",
        "~/x and ~/.local/bin",
        "10.2.3, 1.10.0.0.1, 10.0.19041.1 and version 10.1.2.3",
        "com.acme.internal and jdk.internal.misc.Unsafe",
        "from shop.internal import cart",
        "self.local = request.internal()",
        "https://x.com/home/feed",
        "the /health route",
        "GET /home/feed",
        "the `/home/feed` route",
        "src/pages/home/index.tsx",
        "/home/$USER/a, /home/<name>/a and C:\\Users\\%USERNAME%\\a",
        "/Users/Shared/data",
        "fd00 and fe80:1",
        "Use TimeZone.Local, time.Local and Visibility.INTERNAL.",
        "Helpers in billing.internal are not exported.",
        "Rounding lives in billing.internal.",
        "Nothing outside `billing.internal` may touch the ledger.",
        "We moved the tax logic to billing.internal.",
        "billing.internal is not public, so use charge() instead.",
        "# Nobody outside may use billing.internal…\nNobody may use billing.internal as a module.",
        "Import it from @/home/Feed, and open /#/home/feed or /home/index.html.",
        "/home/node/app, /home/runner/work and /root/.cache/pip",
        "The emulator reaches the host at http://10.0.2.2:8080.",
        "Refuse 10.0.0.0/8 and 169.254.169.254.",
    ],
)
def test_ordinary_text_holds_no_private_place(text):
    assert private_places(text) == []
    assert mask_places(text) == text


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Ask billing.internal.", "billing.internal"),
        ("We moved the wiki to billing.internal.", "billing.internal"),
        ("The module connects to billing.internal.", "billing.internal"),
        ("The module uses https://billing.internal/a.", "billing.internal"),
        ("Packages are on artifacts.internal.", "artifacts.internal"),
        ("That class reads db.internal.", "db.internal"),
        ("Join the Contoso.Local domain.", "Contoso.Local"),
        ("curl -d @/home/dana/a.json example.com", "/home/dana/a.json"),
        ("It is 10.0.2.20.", "10.0.2.20"),
    ],
)
def test_a_place_that_looks_like_a_code_name_is_still_found(text, place):
    assert private_places(text) == [place]


def test_each_place_is_listed_once_in_order():
    text = "db.lan is 10.0.0.5, set in /home/dev/hosts; db.lan moves soon"

    assert private_places(text) == ["db.lan", "10.0.0.5", "/home/dev/hosts"]


def test_masking_leaves_no_place_behind():
    rng = random.Random(1)
    pieces = ["/home/dev", "/root/a", "10.0.0.5", "db.lan", "fd00::1", "C:\\Users\\dev", "word"]
    for _ in range(2000):
        text = "".join(piece + rng.choice(" \n:=,") for piece in rng.choices(pieces, k=5))

        assert private_places(mask_places(text)) == [], text


def test_ipv4_verdicts_agree_with_the_reserved_ranges():
    ranges = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "100.64.0.0/10"]
    networks = [ipaddress.ip_network(network) for network in ranges]
    for first in (9, 10, 11, 100, 110, 169, 172, 192):
        for second in range(256):
            address = f"{first}.{second}.0.255"
            is_private = any(ipaddress.ip_address(address) in network for network in networks)

            assert private_places(address) == [address] * is_private
