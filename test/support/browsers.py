"""Headless Chromium and Firefox for the tests, with real mouse and key input, through Selenium."""

import abc
import importlib.util
import os
import re
import tempfile
from pathlib import Path
from typing import Any, Callable, Optional, Self, Union

import harness

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Disables the services that Firefox contacts by itself. Without DNS, it cannot reach any others.
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}
# WebDriver's codes for keys that have no character.
BACKSPACE, TAB, ENTER, SHIFT, CONTROL, ESCAPE = list("\ue003\ue004\ue007\ue008\ue009\ue00c")
END, HOME, LEFT, UP, RIGHT, DOWN = list("\ue010\ue011\ue012\ue013\ue014\ue015")


class Browser(abc.ABC):
    """One browser. Methods that take a CSS selector wait for a visible element that matches it.

    With `text`, they take the first match whose text contains `text`.
    """

    def __init__(self) -> None:
        # Imported late, so that the other tests run without the package.
        harness.require("python3-selenium", importlib.util.find_spec("selenium"))
        from selenium import webdriver

        self._directory = tempfile.TemporaryDirectory(prefix="ucsprof-browser-")
        self.downloads = Path(self._directory.name) / "downloads"
        self.driver: Any = self._start_driver(webdriver, Path(self._directory.name))
        self._create_actions: Any = lambda: webdriver.ActionChains(self.driver, duration=0)
        self.resize(1280, 900)

    @abc.abstractmethod
    def _start_driver(self, webdriver: Any, directory: Path) -> Any:
        """Starts the browser, with its files in `directory`."""

    @abc.abstractmethod
    def resize(self, width: int, height: int) -> None:
        """Sets the size of the viewport."""

    @abc.abstractmethod
    def get_errors(self) -> list[str]:
        """The page's errors since the last call."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._directory:
            self.driver.quit()

    def open(self, page: Union[str, Path]) -> None:
        """Loads a file or a URL again, and discards earlier errors."""
        self.driver.get("about:blank")
        self.get_errors()
        self.driver.get(page.resolve().as_uri() if isinstance(page, Path) else page)

    def run_script(self, script: str, *args: Any) -> Any:
        """Runs a function body in the page. It sees `arguments`, and may return a promise."""
        return self.driver.execute_script(script, *args)

    def wait_until(self, condition: Union[str, Callable[[], Any]], description: str = "") -> Any:
        """Waits for a true value from a function or a JavaScript expression, and returns it."""
        if isinstance(condition, str):
            return self.wait_until(
                lambda: self.run_script(f"return {condition}"), description or condition
            )
        return harness.wait_until(condition, description or str(condition))

    def _evaluate_on_match(self, selector: str, text: str, expression: str) -> Any:
        """Evaluates `expression` on the match, `found`, before the page can redraw it."""
        script = f"""const found = [...document.querySelectorAll(arguments[0])].find(
            (each) => each.checkVisibility() && each.textContent.includes(arguments[1]));
            return found && [({expression})]"""
        return self.wait_until(
            lambda: self.run_script(script, selector, text), f"{selector} {text}"
        )[0]

    def find(self, selector: str, text: str = "") -> Any:
        return self._evaluate_on_match(selector, text, "found")

    def get_text(self, selector: str, text: str = "") -> str:
        return self._evaluate_on_match(selector, text, "found.innerText")

    def get_texts(self, selector: str) -> list[str]:
        """The text of every visible match, without waiting."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText)"""
        return self.run_script(script, selector)

    def get_box(self, selector: str, text: str = "") -> dict[str, float]:
        """Scrolls to an element, and returns its x, y, width and height in the window."""
        scroll = 'found.scrollIntoView({block: "nearest", inline: "nearest"})'
        return self._evaluate_on_match(
            selector, text, f"{scroll}, found.getBoundingClientRect().toJSON()"
        )

    def move_mouse(self, x: float, y: float, click: int = 0) -> None:
        """Moves the mouse to window coordinates (x, y), and clicks `click` times."""
        actions = self._create_actions()
        pointer = actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
        for _ in range(click):
            pointer.click()
        actions.perform()

    def click(self, selector: str, text: str = "") -> None:
        box = self.get_box(selector, text)
        self.move_mouse(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, click=1)

    def drag(self, x: float, y: float, to_x: float, to_y: float) -> None:
        actions = self._create_actions()
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(round(x), round(y)).pointer_down()
        pointer.move_to_location(round((x + to_x) / 2), round((y + to_y) / 2))
        pointer.move_to_location(round(to_x), round(to_y)).pointer_up()
        actions.perform()

    def scroll_wheel(self, x: float, y: float, down: int) -> None:
        actions = self._create_actions()
        actions.w3c_actions.wheel_action.scroll(x=round(x), y=round(y), delta_y=down)
        actions.perform()

    def press(self, keys: str, holding: Optional[str] = None) -> None:
        """Types into the focused element: press("abc" + ENTER), press(TAB, holding=SHIFT)."""
        actions = self._create_actions()
        if holding:
            actions.key_down(holding).send_keys(keys).key_up(holding)
        else:
            actions.send_keys(keys)
        actions.perform()

    def save_screenshot(self, path: Union[str, Path]) -> None:
        Path(path).write_bytes(self.driver.get_screenshot_as_png())


class Chromium(Browser):
    def _start_driver(self, webdriver: Any, directory: Path) -> Any:
        options = webdriver.ChromeOptions()
        options.binary_location = str(harness.require_program("chromium"))
        options.arguments.extend([*CHROMIUM_FLAGS, f"--user-data-dir={directory}/profile"])
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        preferences = {"download.default_directory": str(self.downloads)}
        options.add_experimental_option("prefs", preferences)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        service = webdriver.chrome.service.Service(str(harness.require_program("chromedriver")))
        return webdriver.Chrome(service=service, options=options)

    def call_devtools(self, command: str, **params: Any) -> Any:
        return self.driver.execute_cdp_cmd(command, params)

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        metrics = dict(width=width, height=height, deviceScaleFactor=scale, mobile=False)
        self.call_devtools("Emulation.setDeviceMetricsOverride", **metrics)

    def set_color_scheme(self, scheme: str) -> None:
        """Sets the system's color scheme: "light" or "dark"."""
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call_devtools("Emulation.setEmulatedMedia", features=[feature])

    def get_errors(self) -> list[str]:
        """The console's warnings and errors since the last call, policy violations included."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


class Firefox(Browser):
    def _start_driver(self, webdriver: Any, directory: Path) -> Any:
        options = webdriver.FirefoxOptions()
        options.binary_location = str(harness.require_program("firefox-esr"))
        options.add_argument("--headless")
        downloads = {"browser.download.folderList": 2, "browser.download.dir": str(self.downloads)}
        for name, value in {**FIREFOX_PREFERENCES, **downloads}.items():
            options.set_preference(name, value)
        self._log = directory / "geckodriver.log"
        self._log_offset = 0
        service = webdriver.firefox.service.Service(
            str(harness.require_conda("geckodriver") / "bin/geckodriver"),
            log_path=str(self._log),
            env={**os.environ, "HOME": str(directory), "MOZ_CRASHREPORTER_DISABLE": "1"},
        )
        return webdriver.Firefox(service=service, options=options)

    def resize(self, width: int, height: int) -> None:
        frame = self.run_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(width + frame[0], height + frame[1])

    def get_errors(self) -> list[str]:
        """The page's uncaught exceptions, which Firefox writes to its log."""
        log = self._log.read_text(errors="replace")
        new_lines, self._log_offset = log[self._log_offset :], len(log)
        return re.findall(r"^JavaScript error: (?:file|http):.*", new_lines, re.MULTILINE)
