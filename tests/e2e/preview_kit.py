"""Starts a job with --preview, and talks to it over HTTP or through headless Chromium."""

import http.client
import json
import re
import shutil
import time
from urllib.parse import urlencode, urlsplit

import cv2
import numpy as np
import pytest


def eventually(condition, seconds=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Preview:
    def __init__(self, framefuse, *arguments):
        self.process = framefuse.start("run", "--preview", "-q", *arguments)
        log = ""
        while not (found := re.search(r"preview: (\S+)", log)):
            line = self.process.stderr.readline()
            assert line, log
            log += line
        self.address = found[1]
        self.url = urlsplit(self.address)

    def request(self, path: str, fields: dict | None = None, root: str | None = None, **headers):
        """A POST where there are `fields`. A header given as None is left out. The answer has a `body`."""
        if fields is not None:
            form = {"Origin": f"http://{self.url.netloc}", "Content-Type": "application/x-www-form-urlencoded"}
            headers = form | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.url.port, timeout=60)
        try:
            connection.request(
                "GET" if fields is None else "POST",
                (self.url.path if root is None else root) + path,
                None if fields is None else urlencode(fields),
                {name: value for name, value in headers.items() if value is not None},
            )
            answer = connection.getresponse()
            answer.body = answer.read()
            return answer
        finally:
            connection.close()

    def post(self, path: str, status=200, **fields) -> str:
        answer = self.request(path, fields)
        assert answer.status == status, answer.body
        return answer.body.decode()

    def set(self, name: str, key: str, value, status=200) -> str:
        return self.post("set", status, filter=name, key=key, value=value)

    def state(self) -> dict:
        return json.loads(self.request("state").body)

    def values(self) -> dict[str, str]:
        return {f"{f['name']}.{knob['key']}": knob["value"] for f in self.state()["filters"] for knob in f["knobs"]}

    def await_pictures(self):
        """The first answer that is not "no picture yet"."""
        return eventually(lambda: (a := self.request("pictures")).status != 204 and a)

    def pictures(self) -> list[np.ndarray]:
        """Before and after, as BGR."""
        answer = self.await_pictures()
        assert answer.status == 200, answer.body
        files = np.split(np.frombuffer(answer.body, np.uint8), [int(answer.headers["Before-Length"])])
        return [cv2.imdecode(file, cv2.IMREAD_COLOR).astype(float) for file in files]


def open_chromium(width=1280, height=720):
    """Skips the test where Chromium cannot run."""
    webdriver = pytest.importorskip("selenium.webdriver")
    errors = pytest.importorskip("selenium.common")
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Its sandbox cannot start as root or in most containers. It resolves no name, so it reaches only the job.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    try:
        chromium = webdriver.Chrome(options, webdriver.ChromeService(driver))
    except errors.WebDriverException as error:
        pytest.skip(f"Chromium cannot run here: {error.msg}")
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    return chromium
