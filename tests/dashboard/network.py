"""What may stand between a browser and the server, all on loopback."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from browsing import free_port, listens, require


class Proxy:
    """Passes bytes on to a port. It can be cut, or fall silent in either direction."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.target = self._listener.getsockname()[1], None
        self.to_server, self.to_browser = threading.Event(), threading.Event()
        self._sockets = []
        self.restore()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        for one in self._sockets:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)

    def restore(self):
        self._is_cut = False
        self.to_server.set()
        self.to_browser.set()

    def close(self):
        self.restore()
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        for one in (self._listener, *self._sockets):
            one.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                browser, _ = self._listener.accept()
                if self._is_cut:
                    browser.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self.target))
                self._sockets += [browser, server]
                for way in ((browser, server, self.to_server), (server, browser, self.to_browser)):
                    threading.Thread(target=self._pass_on, args=way, daemon=True).start()

    def _pass_on(self, source, sink, is_open):
        with suppress(OSError):
            while data := source.recv(2**16):
                is_open.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def nginx(folder, location):
    """HTTPS with a certificate of its own. It yields its port."""
    port, program = free_port(), require("nginx")
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    paths = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "fastcgi", "uwsgi", "scgi", "proxy")
    )
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {paths} server {{
          listen 127.0.0.1:{port} ssl; ssl_certificate cert; ssl_certificate_key key; {location}
        }} }}""")
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "errors"])
    try:
        while not listens(port):
            assert process.poll() is None, (folder / "errors").read_text()
            time.sleep(0.05)
        yield port
    finally:
        process.terminate()
        process.wait()
