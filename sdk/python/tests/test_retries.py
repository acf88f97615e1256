"""Against a mock, for what a real server cannot be made to do on demand."""

import json
import threading
import unittest
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tabhutch
from tabhutch import Tabhutch

Answer = tuple[int, object, str] | str


def busy(code: str, retry_after: str = "0") -> Answer:
    return 503, {"error": code, "detail": "busy"}, retry_after


class Retries(unittest.TestCase):
    def serve(self, *answers: Answer) -> tuple[str, list[str]]:
        """Give the answers in turn, and then the last for ever."""
        seen: list[str] = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                answer = answers[min(len(seen), len(answers) - 1)]
                seen.append(self.path)
                if answer == "stall":
                    self.rfile.read()
                elif not isinstance(answer, str):
                    self.send_response_only(answer[0])
                    self.send_header("Retry-After", answer[2])
                    self.end_headers()
                    self.wfile.write(json.dumps(answer[1]).encode())

            do_POST = do_GET

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", seen

    def test_only_what_had_no_effect_is_repeated(self) -> None:
        calls: dict[str, Callable[[Tabhutch], object]] = {"get": lambda h: h.keys.list(), "create": lambda h: h.browsers.create(), "job": lambda h: h.pdf()}
        cases: list[tuple[str, Answer, type[Exception], int]] = [
            ("job", busy("queue_full"), tabhutch.BusyError, 2),
            ("create", busy("draining"), tabhutch.BusyError, 2),
            ("job", busy("draining"), tabhutch.BusyError, 1),
            ("create", (503, "from a proxy", "0"), tabhutch.BusyError, 1),
            ("get", (503, "from a proxy", "nonsense"), tabhutch.BusyError, 2),
            ("get", busy("pressure", "3600"), tabhutch.BusyError, 1),
            ("get", busy("pressure", "Fri, 01 Jan 2100 00:00:00 GMT"), tabhutch.BusyError, 1),
            ("get", (500, {"error": "internal", "detail": ""}, "0"), tabhutch.ApiError, 1),
            ("get", "hang up", tabhutch.UnreachableError, 2),
            ("create", "hang up", tabhutch.UnreachableError, 1),
        ]
        for call, answer, error, requests in cases:
            with self.subTest(call=call, answer=answer):
                url, seen = self.serve(answer)
                self.assertRaises(error, calls[call], Tabhutch(url, retries=1))
                self.assertEqual(len(seen), requests)

    def test_timeout(self) -> None:
        url, _ = self.serve("stall")
        self.assertRaises(tabhutch.RequestTimeoutError, Tabhutch(url, timeout=0.3).browsers.create)

    def test_pages_beneath_a_prefix(self) -> None:
        profile = {"name": "a", "project": "red", "bytes": 0, "in_use": False, "versions": None, "from_a_newer_server": 1}
        url, seen = self.serve((200, {"profiles": [profile], "next": "n"}, ""), (200, {"profiles": [profile]}, ""))
        self.assertEqual([each.versions for each in Tabhutch(f"{url}/hutch/?project=red").profiles.list()], [[], []])
        self.assertEqual(seen, ["/hutch/v1/profiles?project=red", "/hutch/v1/profiles?cursor=n&project=red"])
