"""The review pages in a browser."""

import sys
from contextlib import suppress

import click

from pumice.cli.invocation import Invocation, command
from pumice.cli.output import say


@command()
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(call: Invocation, no_browser: bool) -> None:
    """Search and review this project's memory in a browser."""
    import logging
    import webbrowser
    from threading import Thread

    from pumice.server.access import log
    from pumice.server.app import listen, run
    from pumice.server.ui.standalone import build_ui

    app, secret = build_ui(call.memory.workspace().start)
    log.addFilter(lambda record: record.levelno > logging.INFO)
    with listen("127.0.0.1", 0) as listener, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/t/{secret}/ui/"
        call.answer({"url": url}, lambda _: say(f"Open {url}\nPress Ctrl+C to stop."))
        sys.stdout.flush()
        if not no_browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        run(app, listener)
