"""Real browsers on file:// pages. They fetch no driver, and their own traffic is turned off."""

import base64
import io
import os
import shutil

import pypdf
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {
    "chromium": (shutil.which("chromium"), shutil.which("chromedriver")),
    "firefox": (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    ),
}
_CHROMIUM_FLAGS = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
    "--no-proxy-server --hide-scrollbars"
)
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "widget.gtk.overlay-scrollbars.enabled": True,
}
_WATCH = """() => {
  window.troubles = [];
  const note = (text) => troubles.push(String(text));
  addEventListener("error", (event) => note(event.message ?? event.target.src), true);
  addEventListener("unhandledrejection", (event) => note(event.reason));
  addEventListener("securitypolicyviolation", (event) => note(`blocked ${event.blockedURI}`));
  console.error = console.warn = window.alert = note;
  // Timers fire late, so that a test which forgets to wait for one always fails.
  const later = setTimeout;
  window.setTimeout = (work, delay = 0, ...rest) => later(work, delay + 150, ...rest);
}"""
_REQUESTS = "performance.getEntriesByType('resource').map((entry) => entry.name)"


def _start(name):
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    program, driver = PROGRAMS[name]
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    if name == "chromium":
        for flag in [*_CHROMIUM_FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    options.add_argument("--headless")
    for key, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(key, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Browser:
    def __init__(self, name):
        self.name, self.driver = name, _start(name)
        self.driver.command_executor.client_config.websocket_timeout = 240
        self.driver.script.add_preload_script(function_declaration=_WATCH)

    def open(self, page, width=1280, height=800):
        self.resize(width, height)
        self.driver.get(page.as_uri())

    def resize(self, width, height):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_until(self, holds):
        """For what a page does after the event: sorting, copying, and tidying up after printing."""
        WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: holds())

    def find(self, selector):
        """It is brought to the middle of the window, clear of what is pinned to the top."""
        element = self.driver.find_element("css selector", selector)
        self.value("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        return self.value(
            "[...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
        )

    def rows(self, selector):
        """A table's cells, headings first."""
        rows = "[...document.querySelector(arguments[0]).rows]"
        return self.value(f"{rows}.map((r) => [...r.cells].map((c) => c.textContent))", selector)

    def troubles(self):
        """Errors, warnings and requests, since the page was opened."""
        requests = [url for url in self.value(_REQUESTS) if not url.startswith("data:")]
        logged = self.driver.get_log("browser") if self.name == "chromium" else []
        return [*self.value("troubles"), *requests, *logged]

    def printed(self):
        """The PDF on A4, as bytes."""
        # The plain command for this gives up after ten seconds, which a busy machine may need.
        data = self.driver.browsing_context.print(
            context=self.driver.current_window_handle,
            page={"width": 21.0, "height": 29.7},
            shrink_to_fit=False,
        )
        self.wait_until(lambda: not self.texts(".paper"))
        return base64.b64decode(data if isinstance(data, str) else data["data"])

    def printed_pages(self):
        return [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(self.printed())).pages]
