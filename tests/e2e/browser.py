"""Headless Chromium that can reach nothing but loopback, and notes what it asks for and complains of."""

import json
import os

from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.chrome.service import Service

from pool import wait_for

DESK, PHONE = (1280, 900), (360, 740)
FLAGS = [
    "--headless=new",
    "--no-sandbox",  # which root, and a chroot, cannot have; the only pages are the test's own
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
]
START_BLANK = {"restore_on_startup": 4, "startup_urls": ["about:blank"]}  # the page for a new tab asks a search engine


class Browser:
    def __init__(self, home):
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        for flag in [*FLAGS, f"--user-data-dir={home}/profile"]:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"session": START_BLANK})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        # Given a driver's path, Selenium downloads none.
        service = Service("/usr/bin/chromedriver", env={"PATH": os.defpath, "HOME": str(home), "TZ": "UTC"})
        self.driver = webdriver.Chrome(service=service, options=options)

    def close(self):
        self.driver.quit()

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def resize(self, size, scale=1):
        self.devtools("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1], deviceScaleFactor=scale,
                      mobile=False)

    def prefer(self, scheme):
        """Sets the system's theme."""
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector, condition="true"):
        return self.value(f"""[...document.querySelectorAll(arguments[0])].filter(found => {condition})
            .map(found => found.innerText)""", selector)

    def rows(self, label):
        """The cells of a table that have text."""
        rows = self.texts(f"[aria-label='{label}'] tbody tr")
        return [[cell.strip() for cell in row.split("\t") if cell.strip()] for row in rows]

    def latest_values(self, selector):
        """The last point of each series, as Chart.js has it."""
        return dict(self.value("""document.querySelector(arguments[0])?.chart.data.datasets
            .map(({label, data}) => [label, data.at(-1).y]) ?? []""", selector))

    def focus(self, selector):
        self.value("document.querySelector(arguments[0]).focus()", selector)

    def focused(self):
        return self.value("document.activeElement.ariaLabel ?? document.activeElement.innerText")

    def await_value(self, look, wanted):
        try:
            wait_for(lambda: look() == wanted, repr(wanted))
        except AssertionError as failure:
            raise AssertionError(f"{failure}, but saw {look()!r} in:\n{self.texts('body')[0]}") from None

    def await_text(self, text, selector="main"):
        self.await_value(lambda: any(text in found for found in self.texts(selector)) and text, text)

    def await_page(self):
        """Waits until the dashboard shows the page that its address names."""
        self.await_value(lambda: self.value("document.querySelector('.page')?.dataset.key"),
                         self.value("location.hash")[2:].partition("?")[0])

    def await_frames(self):
        """Long enough for a chart to notice its new size and be drawn again."""
        self.driver.execute_async_script("""const after = (frames, then) =>
            frames ? requestAnimationFrame(() => after(frames - 1, then)) : then();
            after(4, arguments[0])""")

    def go(self, page):
        self.value("location.hash = arguments[0]", f"#/{page}")
        self.await_page()

    def follow(self, text):
        """With the keyboard, since a live update could move the link from under the mouse."""
        link = "[...document.links].find(link => link.innerText === arguments[0])"
        self.await_value(lambda: self.value(f"{link}?.innerText", text), text)
        self.value(link, text).send_keys(Keys.ENTER)
        self.await_page()

    def tab_to(self, name):
        for _ in range(100):
            self.press(Keys.TAB)
            if self.focused() == name:
                return
        raise AssertionError(f"the Tab key does not reach {name!r}")

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def complaints(self):
        """The console's warnings and errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] in ("WARNING", "SEVERE")]

    def requests(self):
        """The addresses that pages have asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
