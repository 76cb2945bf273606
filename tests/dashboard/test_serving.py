import urllib.request

import psutil
import pytest
from browsing import Server

PANEL = "panel serve app --basic-auth sesame --cookie-secret s --basic-login-template"
LOGINS = {
    "kmesn serve": ("kmesn serve --no-show --password sesame", ""),
    "panel serve": (f"{PANEL} kmesn/dashboard/login.html", "app"),
}


@pytest.mark.parametrize(("command", "path"), LOGINS.values(), ids=LOGINS)
def test_a_password_guards_the_page(visit, command, path):
    with Server(*command.split(), path=path) as server:
        with urllib.request.urlopen(server.url) as response:
            assert "/login" in response.url
        visitor = visit(url=server.url)
        visitor.page.fill("[name=username]", "student")
        visitor.page.fill("[name=password]", "sesame")
        visitor.page.keyboard.press("Enter")
        visitor.sees("Mean frame error rate")
        visitor.page.close()


def test_kmesn_serve_opens_a_file_on_loopback(visit, stream, tmp_path):
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    with Server(
        "kmesn", "serve", "sensors.csv", "--no-show", "--target", "b", cwd=tmp_path
    ) as server:
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        visitor = visit(url=f"{server.url}?tab=data")
        visitor.sees("frame regression of b")
        visitor.page.close()
        assert "Traceback" not in server.log, server.log
