"""A real `mtkit serve` process, and a visitor that loads its pages as a browser does."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

# Made once, because httpx would otherwise load the certificates for each request.
_TLS = httpx.create_ssl_context()


class Server:
    def __init__(self, folder, log: Path, port=0):
        self.log = log
        with log.open("ab") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "mtkit", "serve", str(folder), "--port", str(port)],
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
            )
        self.url = self.process.stdout.readline().strip()
        if not self.url:
            raise RuntimeError(log.read_text("utf-8"))
        self.port = httpx.URL(self.url).port

    def kill(self):
        """SIGKILL, so that it has no chance to tidy up."""
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate()


def cookie_for(url, token):
    """The Cookie header of a browser that has signed in."""
    reply = httpx.post(f"{url}/sign-in", data={"token": token}, timeout=60, verify=_TLS)
    return {"Cookie": reply.headers["set-cookie"].partition(";")[0]}


@contextmanager
def visitor(url, token=None):
    """Yields `load(address)`, which gives every element that the server sends for a page."""
    with connect(
        f"{url.replace('http', 'ws', 1)}/_stcore/stream",
        additional_headers=cookie_for(url, token) if token else None,
        max_size=None,
        open_timeout=60,
        proxy=None,
    ) as socket:

        def load(address, click=None):
            request = BackMsg()
            state = request.rerun_script
            state.page_name, _, state.query_string = address.partition("?")
            state.context_info.url = url
            if click:
                state.widget_states.widgets.add(id=click, trigger_value=True)
            socket.send(request.SerializeToString())
            elements = []
            while not (message := ForwardMsg.FromString(socket.recv(120))).HasField(
                "script_finished"
            ):
                elements.append(message.delta.SerializeToString(deterministic=True))
            return b"".join(elements).decode("utf-8", "replace")

        yield load
