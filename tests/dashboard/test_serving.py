import urllib.request

import psutil
import pytest
from browsing import Server

LOGINS = {
    "kmesn serve": ("kmesn serve --no-show --password sesame", ""),
    "panel serve": ("panel serve app --basic-auth sesame --cookie-secret s", "app"),
}


@pytest.mark.parametrize(("command", "path"), LOGINS.values(), ids=LOGINS)
def test_a_password_guards_the_page_and_a_wrong_one_keeps_the_link(visit, command, path):
    with Server(*command.split(), path=path) as server:
        with urllib.request.urlopen(server.url) as response:
            assert "/login" in response.url
        visitor = visit(url=f"{server.url}?data=digits&leakage=0.1")
        for _ in range(2):
            with visitor.page.expect_navigation():
                visitor.log_in("barley")
            visitor.sees("That password is wrong.")
        visitor.log_in("sesame")
        visitor.sees("Mean classification error rate")
        visitor.sees("Leakage: 0.1")
        visitor.page.goto(f"http://localhost:{server.port}/logout", wait_until="networkidle")
        visitor.sees("You are logged out.")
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
