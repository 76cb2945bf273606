"""Make `panel serve app` listen on loopback unless --address says otherwise."""

import gc

from bokeh.server.server import _ServerOpts

# Bokeh's default is every interface, and it has no public way to change that from inside an app.
_ServerOpts.address.property._default = "127.0.0.1"


def on_server_loaded(server_context: object) -> None:
    gc.disable()  # imports run faster without it, and warm_up turns it on again
    from kmesn.dashboard import warm_up

    warm_up()
