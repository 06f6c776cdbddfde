"""`dpm review` in a process of its own, and a browser to look at it."""

import getpass
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import bridge

QUIET = [
    "--headless=new",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--window-size=1360,860",
]


@contextmanager
def serving(*arguments):
    """Yield the process and its page's address."""
    command = [sys.executable, "-m", "bridge", "review", *map(str, arguments), "--no-browser"]
    environment = os.environ | {"PYTHONPATH": str(Path(bridge.__file__).parents[1])}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = next(line for line in process.stdout if "http://" in line)
            yield process, re.search(r"http://\S+", line).group()
        finally:
            process.kill()


def chromium():
    """A headless browser, or None if it is not installed."""
    from selenium import webdriver

    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in QUIET + ["--no-sandbox"] * (getpass.getuser() == "root"):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
