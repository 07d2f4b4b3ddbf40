"""Who is let in, and where the token goes."""

import http.client
import http.server
import json
import threading
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from visitor import PATIENCE, UiTest


class Access(UiTest):
    def ask(self, target, method="GET", **headers):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        self.addCleanup(connection.close)
        connection.request(method, target, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response

    def token(self):
        return parse_qs(urlsplit(self.url).query)["token"][0]

    def confirmation(self):
        """The target of a POST that would bring back the orders."""
        self.step("sqlite3 shop.db 'DELETE FROM orders'")
        self.visit()
        self.open_step("DELETE")
        self.click("Revert step")
        return self.browser.each("form", "e.getAttribute('action')")[0]

    def test_nothing_is_answered_without_the_token_or_for_another_host_or_origin(self):
        wanted = self.dump()
        confirm = self.confirmation()
        emptied, token = self.dump(), self.token()
        for path in "/", "/app.js", "/app.css", "/app.svg", "/status", "/nowhere":
            for query in "", "?token=", "?token=" + token[:-1], "?token=" + "0" * len(token):
                self.assertEqual(self.ask(path + query).status, 403, path + query)
        port = urlsplit(self.url).port
        for host in "shop.example", f"shop.example:{port}", f"127.0.0.1:{port + 1}":
            self.assertEqual(self.ask("/?token=" + token, Host=host).status, 403)
        self.assertEqual(self.ask("/?token=" + token, Host=f"localhost:{port}").status, 200)
        for origin in "null", "http://shop.example", f"http://127.0.0.1:{port + 1}":
            self.assertEqual(self.ask("/?token=" + token, Origin=origin).status, 403)
            self.assertEqual(self.ask(confirm, "POST", Origin=origin).status, 403)
        self.assertEqual(self.ask(confirm, "POST").status, 403)
        self.assertEqual(self.ask(confirm.replace(token, ""), "POST", Origin=self.origin).status,
                         403)
        self.assertEqual(self.ask(confirm, "PUT", Origin=self.origin).status, 405)
        self.assertEqual(self.ask(confirm, Origin=self.origin).status, 200)  # Only a preview.
        self.assertEqual(self.dump(), emptied)
        for _ in range(2):  # The second one finds nothing to do.
            self.assertEqual(self.ask(confirm, "POST", Origin=self.origin).status, 303)
            self.assertEqual(self.dump(), wanted)

    def test_a_page_on_another_port_can_change_nothing_and_learns_nothing(self):
        heard = []

        class Neighbour(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                heard.append(str(self.headers))
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"<!doctype html><form method=post></form>")

            def log_message(self, *_):
                pass

        neighbour = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Neighbour))
        threading.Thread(target=neighbour.serve_forever).start()
        self.addCleanup(neighbour.shutdown)
        confirm = self.confirmation()
        emptied = self.dump()
        self.navigating(lambda: self.browser.evaluate(
            f"location.href = 'http://127.0.0.1:{neighbour.server_port}/'"))
        self.assertNotRegex(heard[0], "Cookie|Referer")  # Its own icon may follow.
        self.navigating(lambda: self.browser.evaluate(
            f"document.forms[0].action = {json.dumps(self.origin + confirm)};"
            "document.forms[0].submit()"))
        self.assertIn("does not come from the page", self.text("body"))
        self.assertEqual(self.dump(), emptied)

    def test_the_policy_lets_no_other_script_run(self):
        self.visit()
        self.assertIn("default-src 'none'",
                      self.ask("/?token=" + self.token()).headers["Content-Security-Policy"])
        self.assertIsNone(self.browser.evaluate(
            "document.body.append(Object.assign(document.createElement('script'),"
            " {text: 'window.ran = true'})); window.ran"))

    def test_it_listens_on_loopback_and_shares_its_port_with_nobody(self):
        self.serve("--no-open", "--json")
        port, first = urlsplit(self.url).port, self.url
        sockets = [line.split() for name in ("tcp", "tcp6")
                   for line in Path("/proc/net", name).read_text().splitlines()]
        self.assertEqual([each[1] for each in sockets
                          if each[1].endswith(f":{port:04X}") and each[3] == "0A"],
                         [f"0100007F:{port:04X}"])
        for arguments, status, words in ((f"--port {port}", 1, "in use"),
                                         ("--port 65536", 2, "65535"), ("shoq", 1, "'shop'")):
            refused = self.attempt(f"timeout {PATIENCE} agents ui --no-open {arguments}")
            self.assertEqual((refused.returncode, refused.stdout), (status, ""))
            self.assertIn(words, refused.stderr)
        self.stop()
        self.serve("--no-open", "--port", str(port))
        self.assertEqual(urlsplit(self.url).port, port)
        self.assertNotEqual(self.url, first)

    def test_the_browser_gets_a_private_file_in_place_of_the_token(self):
        self.sh("printf '#!/bin/sh\\necho \"$@\" > given.new; mv given.new given' > browser\n"
                "chmod +x browser")
        self.serve(BROWSER=str(self.folder / "browser"))
        given, deadline = self.folder / "given", time.monotonic() + PATIENCE
        while not given.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        file = Path(given.read_text().strip())
        self.assertNotIn(self.token(), str(file))
        self.assertEqual(file.stat().st_mode & 0o077, 0)
        self.browser.call("Page.navigate", url=file.as_uri())
        self.until("document.title == 'Timeline · agents'")
        self.stop()
        self.assertNotIn(self.token(), self.server.stderr.read())
        self.assertFalse(file.exists())

    def test_other_commands_do_not_load_the_web_server(self):
        self.assertNotIn("httplib", self.attempt("agents steps", LD_DEBUG="files").stderr)
