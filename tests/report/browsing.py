"""Reading a report that is open in headless Chromium."""

from pathlib import Path

import ooc_diffcorr as odc

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
ROWS = "#pair-table tbody tr"


def page_of(result):
    odc.write_report(result, "report.html")
    return Path("report.html").absolute()


def column(page, number, rows=ROWS):
    return page.locator(f"{rows}:not([hidden]) td:nth-child({number})").all_text_contents()


def on_screen(element):
    """Whether its top and bottom are in the window, with nothing over them."""
    return element.evaluate(
        """node => {
            const { left, width, top, bottom } = node.getBoundingClientRect();
            return [top + 2, bottom - 2].every((y) =>
                node.contains(document.elementFromPoint(left + width / 2, y)));
        }"""
    )
