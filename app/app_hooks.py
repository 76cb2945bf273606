"""What `panel serve app` does once. It listens on loopback unless --address says otherwise."""

import gc

gc.disable()  # imports run faster without it
from kmesn.dashboard import patches, server  # noqa: E402

gc.enable()
patches.listen_on_loopback()


def on_server_loaded(server_context: object) -> None:
    server.prepare()
