"""Against the real server that TABHUTCH_URL and TABHUTCH_TOKEN name."""

import asyncio
import os
import subprocess
import time
import unittest
from datetime import UTC, datetime
from unittest import mock
from urllib.parse import quote

import tabhutch
from tabhutch import AsyncTabhutch, Tabhutch

SHOP = "data:text/html;charset=utf-8," + quote("<title>Shop</title><input aria-label=Näme><button onclick=\"document.title='Bought'\">Buy now</button>")


class Sync(unittest.TestCase):
    def setUp(self) -> None:
        self.hutch = self.enterContext(Tabhutch())

    def test_a_block_deletes_only_what_it_created(self) -> None:
        with Tabhutch().browsers.create(name="py-42", labels={"from": "py"}) as session:
            with self.hutch.browsers.create(name="py-42") as again, self.hutch.browsers.get("py-42") as found:
                self.assertEqual((session.created, again.created, found.created), (True, False, False))
            self.assertEqual(self.hutch.browsers.list(label=["from=py"]), [session])
            self.assertLess(session.created_at, datetime.now(UTC))
            self.assertNotIn(session.cdp_url, repr(session))
            with self.assertRaises(tabhutch.ConflictError):
                self.hutch.browsers.create(name="py-42", locale="de-DE")
            with self.hutch.watch_events() as events:
                self.assertEqual(session.sleep().state, "asleep")
                self.assertTrue(any(event.id == session.id and event.state == "asleep" for event in events))
            restored = session.wake().restored
            self.assertEqual(restored and restored.from_, "sleep")
            self.assertNotEqual(session.cdp_url, session.rotate_url().cdp_url)
        self.assertEqual(self.hutch.browsers.list(label=["from=py"]), [])
        self.assertEqual([ended.state for ended in self.hutch.browsers.list(label=["from=py"], include_ended=True)], ["ended"])

    def test_actions_playwright_and_branches(self) -> None:
        with self.hutch.browsers.create() as session:
            session.navigate(SHOP)
            session.fill("Näme", "Zoë")
            session.wait_for({"type": "value_equals", "target": "Näme", "value": "Zoë"})
            self.assertEqual(session.get_screenshot().evidence[0].content[:4], b"\x89PNG")
            for kind, refused in {
                "approval_required": lambda: session.click("Buy now"),
                "permission_denied": lambda: session.evaluate("1"),
                "not_found": lambda: session.hover({"by": "css", "selector": "nav"}, timeout_ms=1),
            }.items():
                with self.assertRaises(tabhutch.ActionError) as raised:
                    refused()  # type: ignore[no-untyped-call]
                self.assertEqual(raised.exception.kind, kind)
            with self.assertRaises(tabhutch.ActionError):
                session.act([{"op": "evaluate", "expression": "1"}])

            trusted = Tabhutch(test_defaults=True).browsers.get(session.id)
            trusted.click("Buy now")
            self.assertEqual(trusted.evaluate("document.title").data["value"], "Bought")
            self.assertIn("Bought", [page.title() for page in session.connect().contexts[0].pages])
            with session.branch(2)[1] as branch:
                self.assertEqual(branch.branch_of, session.id)
                self.assertTrue(branch.connect().is_connected())
            (other,) = [each for each in self.hutch.browsers.list() if each.branch_of == session.id]
            self.assertNotEqual(other, branch)
            other.delete()

    def test_files_and_commands(self) -> None:
        with self.hutch.browsers.create() as session:
            name, content = "a b/50%?#é.bin", os.urandom(600_000)
            session.put_file(name, content)
            self.assertEqual(session.get_file(name), content)
            self.assertIn(name, [file.path for file in session.list_files()])
            session.delete_file(name)
            self.assertRaises(tabhutch.NotFoundError, session.get_file, name)
            self.assertRaises(tabhutch.BadRequestError, session.get_file, "../../x")
            self.assertEqual(session.exec(["sh", "-c", "exit 3"]).exit_code, 3)
            with session.exec_stream(["sh", "-c", "cat >kept; cat kept"]) as command:
                command.write(content)
                command.end()
                self.assertEqual(b"".join(piece for _, piece in command), content)
                self.assertEqual(command.result and command.result.exit_code, 0)
            echo = "import socket; s = socket.create_server(('127.0.0.1', 8123)); print(flush=True); c = s.accept()[0]; c.sendall(c.makefile('rb').read())"
            with session.exec_stream(["python3", "-c", echo]) as server:
                next(iter(server))
                with session.dial_port(8123) as port:
                    port.write(b"ping")
                    port.end()
                    self.assertEqual(b"".join(iter(port.read, b"")), b"ping")
            session.delete()

    def test_the_other_calls(self) -> None:
        hutch = self.hutch
        self.assertEqual(hutch.scrape(html="<h1>Hi</h1>", elements=[{"selector": "h1"}], timeout=50_000).data[0].results[0].text, "Hi")
        self.assertGreater(hutch.get_pressure().maxConcurrent, 0)
        hutch.profiles.import_("py", b'{"cookies": [], "origins": []}')
        self.assertIn("py", [profile.name for profile in hutch.profiles.list()])
        key = hutch.keys.create("py")
        self.assertRaises(tabhutch.ForbiddenError, Tabhutch(token=key.key).keys.list)
        self.assertRaises(tabhutch.UnauthorizedError, Tabhutch(token="wrong").browsers.list)
        with self.assertRaisesRegex(tabhutch.BadRequestError, "bad_request: name"):
            hutch.browsers.create(name="no good")

    def test_a_full_project_is_asked_again(self) -> None:
        key = self.hutch.keys.create("py-full", limits={"sessions_awake": 1}).key
        with Tabhutch(token=key).browsers.create():
            began = time.monotonic()
            with self.assertRaises(tabhutch.BusyError) as raised:
                Tabhutch(token=key, retries=1).browsers.create()
            self.assertEqual((raised.exception.code, raised.exception.retry_after), ("limit_reached", 1))
            self.assertGreaterEqual(time.monotonic() - began, 1)

    def test_the_daemon_is_started_and_started_again(self) -> None:
        with mock.patch.dict(os.environ, TABHUTCH_URL="", TABHUTCH_TOKEN=""), Tabhutch() as local:
            local.keys.create("on-the-daemon")
            subprocess.run([os.environ["TABHUTCH_BIN"], "daemon", "stop"], check=True)
            self.assertIn("on-the-daemon", [key.project for key in local.keys.list()])
        with mock.patch.dict(os.environ, TABHUTCH_URL="", TABHUTCH_BIN="./absent"):
            self.assertRaisesRegex(tabhutch.UnreachableError, "TABHUTCH_BIN", Tabhutch().keys.list)


class Async(unittest.IsolatedAsyncioTestCase):
    async def test_a_tour(self) -> None:
        asyncio.get_running_loop().set_debug(False)
        async with AsyncTabhutch(test_defaults=True) as hutch:
            async with await hutch.watch_events() as events, await hutch.browsers.create() as session:
                self.assertEqual((await anext(aiter(events))).id, session.id)
                await session.navigate(SHOP)
                await session.click("Buy now", expect={"type": "title_equals", "value": "Bought"})
                browsers = await asyncio.gather(session.connect(), session.connect())
                self.assertIn("Bought", [await page.title() for page in browsers[1].contexts[0].pages])
                async with await session.exec_stream(["sh", "-c", "echo hi >&2"]) as command:
                    self.assertEqual([piece async for piece in command], [("stderr", b"hi\n")])
            self.assertFalse(browsers[0].is_connected())
            self.assertNotIn(session, await hutch.browsers.list())
