"""Every view of the demo's project, in light, in dark and in a narrow window."""

import os

from shop import ROOT
from visitor import UiTest

AXE = ROOT / "build/npm/web/node_modules/axe-core/axe.min.js"
VIOLATIONS = """axe.run({resultTypes: ['violations']}).then(result => result.violations.flatMap(
    rule => rule.nodes.slice(0, 3).map(node => `${rule.id}: ${node.html}`)))"""


class Looks(UiTest):
    def setUp(self):
        super().setUp()
        sample = self.folder / "sample"
        self.sh('mkdir sample; "$ROOT/examples/sessions.sh" "$BIN" sample', ROOT=str(ROOT),
                BIN=os.environ["AGENTS_BIN_DIR"])
        self.folder = sample / "teashop"
        self.environment["AGENTS_HOME"] = str(sample / "state")
        self.serve("--no-open")
        self.go(self.url)

    def tour(self):
        """Goes to each view, and gives its name."""
        self.until("document.querySelector('.step .badge')")
        yield "timeline"
        self.open_step("cleanup.sh")
        yield "step"
        self.click("All 48 rows")
        yield "rows"
        self.click("Diagram")
        yield "diagram"
        self.click("orders", ".diagram")
        yield "table"
        self.open_step("price * 0.75")
        self.click("History", "tr", "12.0")
        yield "history"
        self.back()
        self.click("Compare with now")
        yield "compare"
        self.back()
        self.click("Revert step")
        yield "conflict"
        self.click("Skip")
        yield "preview"
        self.click("Confirm revert")
        yield "result"
        self.click("Sandboxes")
        yield "sandboxes"
        self.click("sandbox/")
        yield "sandbox"
        self.click("Discard")
        yield "discard"
        self.click("Status")
        yield "status"
        self.go(self.url + "&q=nothing")
        yield "empty"
        self.go(self.url.replace("/?", "/step?id=0123456789ab&"))
        yield "failure"

    def dress(self, scheme, width):
        self.browser.call("Emulation.setEmulatedMedia",
                          features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.browser.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                          deviceScaleFactor=1, mobile=False)

    def test_each_view_passes_axe_fits_the_window_and_loads_nothing_else(self):
        for view in self.tour():
            self.assertEqual(bool(self.browser.texts("[role=alert]")), view == "failure", view)
            for each in self.browser.reported("Network.requestWillBeSent"):
                self.assertTrue(each["request"]["url"].startswith(self.origin + "/"))
            self.browser.evaluate(AXE.read_text(encoding="utf-8") + ";0")
            for scheme, width in ("dark", 360), ("light", 1200):
                with self.subTest(view=view, scheme=scheme):
                    self.dress(scheme, width)
                    self.assertEqual(self.browser.evaluate(VIOLATIONS), [])
                    self.assertLessEqual(
                        self.browser.evaluate("document.documentElement.scrollWidth"), width)
