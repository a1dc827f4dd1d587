"""Drives headless Chromium through ChromeDriver, for pages in local files."""
import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess

from support import HANG_SECONDS, need

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage").split()
TAB, ENTER, END, HOME, LEFT, UP, RIGHT, DOWN = "\ue004\ue007\ue010\ue011\ue012\ue013\ue014\ue015"


class Browser:
    def __init__(self, port, profile):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=HANG_SECONDS)
        self.session = "/session"
        flags = [*FLAGS, f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.session += "/" + self.send("", capabilities={"alwaysMatch": {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags, "prefs": {
                "session.restore_on_startup": 4, "session.startup_urls": ["about:blank"]}},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}}})["sessionId"]

    def send(self, path, method="POST", **body):
        self.connection.request(method, self.session + path, json.dumps(body))
        response = self.connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, file, width=1100, scheme="light"):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=900,
                      deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.requests()
        self.send("/url", url=file.as_uri())
        messages = self.messages()
        assert messages == [], messages

    def value(self, expression, *arguments):
        return self.send("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                          selector)

    def unfold(self):
        """Opens every fold, and those that appear in them."""
        while self.value("""Promise.all([...document.querySelectorAll('details:not([open])')].map(
                fold => new Promise(done => { fold.ontoggle = done; fold.open = true; })))"""):
            pass
        messages = self.messages()
        assert messages == [], messages

    def press(self, *keys):
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]}])

    def messages(self):
        """Errors and refusals since the last call."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]

    def requests(self):
        """The addresses that were asked for since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.send("/se/log", type="performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]


@contextlib.contextmanager
def chromium(profile):
    need("chromium", "chromedriver")
    command = ["chromedriver", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(int(next(filter(None, ports))[1]), profile)
            try:
                yield browser
            finally:
                browser.send("", method="DELETE")
        finally:
            driver.terminate()
