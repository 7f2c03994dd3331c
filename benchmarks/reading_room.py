"""Works the reading room as a reader does, for the benchmarks and the browser tests."""

from collections.abc import Sequence
from typing import Self

from playwright.sync_api import Locator, Page

from niceai.box import Box


class ReadingRoom:
    def __init__(self, page: Page) -> None:
        self.page = page

    def open(self, url: str, dataset: str = "") -> Self:
        self.page.goto(f"{url}/grade" + (f"?dataset={dataset}" if dataset else ""))
        self.painted()
        return self

    def part(self, name: str) -> Locator:
        return self.page.locator(f'.room [data-part="{name}"]')

    def painted(self) -> str:
        """Wait for an image; the token of its case."""
        return str(self.page.locator(".room[data-painted]").get_attribute("data-painted"))

    def on_screen(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the source image lies in the window."""
        left, top, scale = self.page.locator(".room canvas").evaluate(
            """canvas => {
                const { left, top, width } = canvas.getBoundingClientRect();
                return [left, top, width / canvas.width];
            }"""
        )
        return left + x * scale, top + y * scale

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        """Between two points of the source image."""
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=2)
        self.page.mouse.up()

    def fill(self, grades: Sequence[int], box: Box | None, delay: float = 0) -> str:
        """Answer the case on screen without saving; its token."""
        token = self.painted()
        if box:
            self.drag((box.x, box.y), (box.right, box.bottom))
        self.page.keyboard.type("".join(map(str, grades)), delay=delay)
        return token

    def grade(self, grades: Sequence[int], box: Box | None, delay: float = 0) -> str:
        """One drag, the digits, Enter; the token of the case."""
        token = self.fill(grades, box, delay)
        self.page.keyboard.press("Enter")
        return token

    def wait_until_saved(self) -> None:
        self.page.locator('.room .saving[data-unsaved="0"]').wait_for(state="attached")
