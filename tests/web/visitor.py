"""`agents ui` on the sample shop, and a person who uses it in Chromium."""

import json
import shlex
import signal
import subprocess
import time
from urllib.parse import urlsplit

from browser import Browser
from shop import ShopTest

PATIENCE = 120  # Seconds, after which what was awaited counts as missing.


class UiTest(ShopTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def serve(self, *arguments, **variables):
        """Starts the command, and keeps the address that it prints."""
        self.server = self.enterContext(subprocess.Popen(
            ["agents", "ui", *arguments], cwd=self.folder, env={**self.environment, **variables},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"))
        self.addCleanup(self.server.terminate)
        self.url = self.server.stdout.readline().strip()
        self.assertTrue(self.url, self.url or self.server.stderr.read())
        if "--json" in arguments:
            self.url = json.loads(self.url)["url"]
        self.origin = "http://" + urlsplit(self.url).netloc

    def stop(self):
        self.server.send_signal(signal.SIGINT)
        self.assertEqual(self.server.wait(), 0)

    def visit(self, selector="shop"):
        self.serve(selector, "--no-open")
        self.go(self.url)

    def step(self, command, session="", stdin=""):
        """Runs it as a step, and gives that step's id."""
        self.sh(f"agents run shop -- sh -c {shlex.quote(command)}", stdin, AGENTS_SESSION=session)
        return json.loads(self.sh("agents steps shop -n 1 --json"))["steps"][0]["id"]

    def navigating(self, action):
        """Does something that leads to another page, and waits until that has loaded."""
        self.browser.evaluate("window.left = true")
        action()
        self.until("!window.left && document.readyState == 'complete' && location.host")

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                if self.browser.evaluate(f"!!({expression})"):
                    return
            except AssertionError:
                pass  # The page was replaced meanwhile.
            time.sleep(0.02)
        self.fail(f"never true: {expression}\n{self.text('body')}")

    def go(self, url):
        self.navigating(lambda: self.browser.open(url))

    def click(self, label, within="main, nav", holding=""):
        """Follows the first link or button with that label, in an element that holds a text."""
        find = (f"[...document.querySelectorAll({json.dumps(within)})]"
                f".filter(e => e.textContent.includes({json.dumps(holding)}))"
                ".flatMap(e => [...e.querySelectorAll('a, button')])"
                f".find(e => e.textContent.trim().startsWith({json.dumps(label)}))")
        self.assertTrue(self.browser.evaluate(f"!!{find}"), f"no {label} in:\n{self.text('body')}")
        self.navigating(lambda: self.browser.evaluate(
            f"{find}.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))"))

    def open_step(self, words):
        self.click("Timeline")
        self.click("", ".what", words)

    def fill(self, form="form", **values):
        """Types into a form's fields, or picks the first option that holds the value."""
        for name, value in values.items():
            self.browser.evaluate(f"""((e, value) => {{
              e.value = e.options ? [...e.options].find(o => o.text.includes(value)).value : value;
            }})(document.querySelector('{form} [name={name}]'), {json.dumps(value)})""")

    def press(self, key, code=0):
        for kind in ("keyDown", "keyUp"):
            text = {"Enter": "\r", "Tab": ""}.get(key, key) if kind == "keyDown" else ""
            self.browser.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                              windowsVirtualKeyCode=code)

    def back(self):
        here = self.browser.evaluate("location.href")
        self.browser.evaluate("history.back()")
        self.until(f"location.href != {json.dumps(here)} && document.readyState == 'complete'")

    def reload(self):
        self.navigating(lambda: self.browser.call("Page.reload"))

    def text(self, selector="main"):
        return "\n".join(self.browser.texts(selector))

    def cells(self, selector=".rows tbody tr"):
        return self.browser.each(selector, "[...e.querySelectorAll('td')].map(c => c.innerText)")

    def commands(self):
        return self.browser.texts(".what a")
