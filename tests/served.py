"""A web server on the loopback address, for tests of downloads."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def serving(files):
    """Yields the address, and the list of paths asked for. A path that ends in ``.cut`` breaks off."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(name := self.path.lstrip("/"))
            content = files.get(name, b"")
            self.send_response(200 if name in files else 404)
            self.send_header("Content-Length", str(len(content) + 100 * name.endswith(".cut")))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()
