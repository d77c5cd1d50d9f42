"""Loads something to watch, and serves its page until Ctrl+C."""

import contextlib
import socket
from collections.abc import Iterator

import viser

from rltask.errors import UserError
from rltask.quiet import quiet
from rltask.view.session import Options, Session


class _UnsharedServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Any client could otherwise open a tunnel from a public address, with the button hidden too."""


def serve(source: str, options: Options, host: str, port: int) -> None:
    _require_free(host, port)
    with contextlib.closing(Session()) as session:
        player = session.load(source, options)
        from rltask.view.browser.page import Page

        with open_server(host, port) as server:
            with quiet():
                page = Page(server, player)
            address = {"0.0.0.0": "127.0.0.1"}.get(host, f"[{host}]" if ":" in host else host)
            print(f"{player.task.id}: open http://{address}:{server.get_port()} (Ctrl+C stops)", flush=True)
            if player.episode.result is None:
                player.play()
            with contextlib.suppress(KeyboardInterrupt):
                while True:
                    page.update()


@contextlib.contextmanager
def open_server(host: str, port: int) -> Iterator[viser.ViserServer]:
    with quiet():
        server = _UnsharedServer(host, port, verbose=False)
    try:
        yield server
    finally:
        with quiet():
            server.stop()


def _require_free(host: str, port: int) -> None:
    """viser would move to another port unasked, and wait for ever on an address that is not this machine's."""
    if not host:
        raise UserError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from None
