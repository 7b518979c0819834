"""The review flow in a real Chromium, with scripts turned off."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import serving
from viewing import fork, viewing

from pumice import Memory

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    if (chromium := shutil.which("chromium")) is None:
        message = "Chromium is not installed. Install it, as with `apt-get install chromium`."
        pytest.fail(message, pytrace=False)
    # Chromium's sandbox does not start as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=OFFLINE, chromium_sandbox=not is_root
        )
        yield browser.new_page(java_script_enabled=False)
        browser.close()


@pytest.fixture
def memory(shop):
    return Memory(shop.root)


def sign_in(page, server):
    page.goto(f"{server.url}/t/{server.token}/ui/")
    assert page.url == f"{server.url}/ui/"


def press(page, card, name):
    page.get_by_role("article").filter(has_text=card).get_by_role("button", name=name).click()


def test_a_person_clears_the_queue(page, memory, shop):
    memory.remember("Money is cents.", anchors="money.py::to_cents")
    memory.remember("Labels are bare numbers.", anchors="money.py::label")
    fork(memory, "Deploy on Monday.", "Deploy on Tuesday.", "Deploy on Friday.")
    memory.remember("Webhooks arrive twice.", learned=True)
    memory.remember("Lunch was late today.", learned=True)
    memory.handoff("Rounding", "Half done.", "Finish it.")
    shop.edit("money.py", "round(amount * 100)", "int(round(amount * 100))")
    shop.edit("money.py", "return cents", "return f'{cents}c'")

    with viewing(shop.root) as server:
        sign_in(page, server)
        page.get_by_role("link", name="Open the queue").click()
        expect(page.locator(".added").filter(has_text="int(round(")).to_be_visible()
        left, right = (side.bounding_box() for side in page.locator(".side").all())
        assert left["y"] == right["y"] and left["x"] < right["x"]
        press(page, "Money is cents", "Confirm")
        expect(page.get_by_role("status")).to_contain_text("Confirmed")
        press(page, "Labels are bare", "Retire")
        expect(page.get_by_role("status")).to_contain_text("Retired")

        page.locator(".side").filter(has_text="Friday").get_by_text("Start from this one").click()
        text = page.get_by_role("textbox", name="Text")
        expect(text).to_have_value("Deploy on Friday.")
        text.fill("")
        page.get_by_role("button", name="Save revision").click()
        expect(page.get_by_role("alert")).to_contain_text("The text is empty")
        text.fill("Deploy on Friday, before noon.")
        for field in ("When it is needed", "Files that it applies to", "Anchors"):
            page.keyboard.press("Tab")
            expect(page.get_by_role("textbox", name=field)).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(".history > li")).to_have_count(3)

        page.get_by_role("link", name="Learned").click()
        press(page, "Webhooks", "Keep")
        press(page, "Lunch", "Drop")
        expect(page.get_by_text("Nothing new")).to_be_visible()
        page.get_by_role("link", name="Handoffs").click()
        press(page, "Rounding", "Mark as done")
        expect(page.get_by_text("No open handoffs")).to_be_visible()

    assert memory.review().items == []
    assert {hit.body for hit in memory.list().results} == {
        "Money is cents.",
        "Deploy on Friday, before noon.",
        "Webhooks arrive twice.",
    }


def test_a_phone_searches_a_server_and_stays_signed_in_to_another_port(page, memory, shop):
    shop.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    saved = memory.remember(f"Invoices are immutable.\n\n```\n{'wide ' * 60}\n```\n{'x' * 200}")
    page.set_viewport_size({"width": 360, "height": 740})

    with serving() as server, viewing(shop.root) as own:
        sign_in(page, own)
        sign_in(page, server)
        page.get_by_role("link", name="example.com/acme/shop").click()
        page.get_by_role("searchbox").fill("are invoices immutable")
        page.keyboard.press("Enter")
        page.wait_for_url("**q=*")
        page.get_by_role("link", name="Invoices are immutable").click()
        expect(page.locator("pre")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        press(page, "Invoices", "Retire")
        expect(page.get_by_role("status")).to_contain_text("Retired")
        assert page.goto(f"{own.url}/ui/").status == 200

    assert memory.show(saved.id).state == "retired"
