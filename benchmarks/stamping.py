"""Real frames with made-up lines of text stamped on them, and where the ink went.

The fonts are Debian's: fonts-dejavu, fonts-liberation, fonts-freefont-ttf, fonts-ocr-b,
fonts-roboto-unhinted, fonts-unifont, fonts-noto-core and fonts-noto-cjk.
"""

import io
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFont
from scipy import ndimage

from niceai.box import Box
from niceai.imaging.clean import clean
from niceai.imaging.decode import Pixels, decode

Colour = tuple[int, int, int]

LATIN = "ABCDEFGHIJKLMNOPRSTUVWYZ"
ALPHABETS = {
    "Cyrillic": "АБВГДЕЖЗИКЛМНОПРСТУФЧШЯ",
    "Greek": "ΑΒΓΔΕΖΗΘΛΜΝΞΠΡΣΦΨΩ",
    "Korean": "김이박최정강조윤장임한오서신권황안송민준영수현지",
    "Japanese": "佐藤鈴木高橋田中渡辺山本さくらひろしタカヤマ",
    "Chinese": "王李张刘陈杨黄赵吴周伟芳娜敏静丽强磊",
    "Arabic": "ابتجحدرسشصعفقكلمنهوي",
    "Hebrew": "אבגדהוזחטכלמנסעפקרשת",
    "Thai": "กขคงจชดตทนบปพมยรลวสอ",
}
_CJK = ("Korean", "Japanese", "Chinese")
FONTS = {
    "development": {
        "Latin": "DejaVuSans DejaVuSansMono-Bold LiberationSerif-Regular FreeMono Roboto-Medium",
        **dict.fromkeys(("Cyrillic", "Greek"), "DejaVuSans LiberationSerif-Regular"),
        **dict.fromkeys(_CJK, "NotoSansCJK-Regular NotoSerifCJK-Bold"),
        "Arabic": "NotoSansArabic-Regular",
        "Hebrew": "NotoSansHebrew-Regular",
        "Thai": "NotoSansThai-Regular",
    },
    "test": {
        "Latin": "LiberationSans-Regular LiberationMono-Regular LiberationSansNarrow-Bold OCRB "
        "unifont DejaVuSerif NotoSans-Italic FreeSansBold",
        **dict.fromkeys(("Cyrillic", "Greek"), "LiberationSans-Regular NotoSerif-Bold unifont"),
        **dict.fromkeys(_CJK, "NotoSansCJK-Bold NotoSerifCJK-Regular unifont"),
        "Arabic": "NotoNaskhArabic-Regular NotoKufiArabic-Regular",
        "Hebrew": "NotoSerifHebrew-Regular",
        "Thai": "NotoLoopedThai-Regular",
    },
}
INKS = [(255, 255, 255)] * 4 + [(255, 255, 0), (0, 255, 0), (0, 255, 255), (200,) * 3, (0, 0, 0)]
SCREENS = ((720, 576), (1280, 720), (1280, 1024), (1920, 1080))
LEAST_CONTRAST = 50
"""Ink is drawn again until one channel differs this much from the mean of what lies behind."""
VISIBLE = 25
"""A pixel of ink that changes no channel by this much, such as white on glare, is not counted."""


@dataclass(frozen=True)
class Field:
    """One line of a layout. Its text differs from frame to frame."""

    kind: str
    x: int
    y: int
    size: int
    font: str
    ink: Colour
    outlined: bool


@dataclass(frozen=True)
class Screen:
    size: tuple[int, int]
    surround: Colour
    noise: int


@dataclass(frozen=True)
class Stamp:
    field: Field
    box: Box
    ink: NDArray[np.bool_]
    """Of the box's shape."""
    on_tissue: bool

    def gone(self, cut: Pixels, painted: Sequence[Box]) -> bool:
        """Whether 99 % of its ink is painted over, or lies where the cut left plain black."""
        x, y, width, height = self.box
        around = np.pad(cut.max(axis=2), 3)[y : y + height + 6, x : x + width + 6]
        hidden = ndimage.maximum_filter(around, 7)[3:-3, 3:-3] <= 24
        for area in painted:
            if part := area.overlap(self.box):
                hidden[part.y - y : part.bottom - y, part.x - x : part.right - x] = True
        return bool(hidden[self.ink].mean() >= 0.99)


def any_screen(chance: random.Random) -> Screen:
    grey = chance.randrange(20, 256)
    surrounds = [(0, 0, 0), (grey, grey, grey), (0, 0, 170), (14, 22, 20), _any_colour(chance)]
    return Screen(chance.choice(SCREENS), chance.choice(surrounds), chance.choice((0, 0, 3)))


def on_screen(path: Path, screen: Screen) -> tuple[Image.Image, NDArray[np.bool_]]:
    """A frame's field of view at the right of a screen, and which pixels it covers."""
    tissue = Image.fromarray(clean(decode(path.read_bytes())))
    tissue = tissue.crop((0, 0, tissue.width, min(tissue.height, 956)))
    width, height = screen.size
    zoom = min(0.8 * width / tissue.width, height / tissue.height)
    tissue = tissue.resize((round(tissue.width * zoom), round(tissue.height * zoom)))
    mask = Image.new("L", screen.size)
    lit = np.asarray(tissue).max(axis=2) > 20
    within = np.maximum.accumulate(lit, 1) & np.maximum.accumulate(lit[:, ::-1], 1)[:, ::-1]
    place = (width - tissue.width, (height - tissue.height) // 2)
    mask.paste(Image.fromarray(within), place)
    grain = np.random.default_rng(0).integers(-screen.noise, screen.noise + 1, (height, width, 1))
    frame = Image.fromarray((grain + screen.surround).clip(0, 255).astype(np.uint8))
    frame.paste(tissue, place, Image.fromarray(within))
    return frame, np.asarray(mask) > 0


def any_layout(chance: random.Random, frame: Image.Image, part: str, lines: int = 6) -> list[Field]:
    """Lines of 1.8 to 4.5 % of the frame's height, two of them starting at its left."""
    fields = []
    band = frame.height // lines
    for row, left in enumerate(chance.sample([True] * 2 + [False] * (lines - 2), lines)):
        kind = chance.choice(
            ["name", "name", "id", "date", "time", *chance.sample([*ALPHABETS], 2)]
        )
        size = max(12, round(frame.height * chance.uniform(0.018, 0.045)))
        x = chance.randrange(2, frame.width // 10 if left else frame.width - 13 * size)
        y = row * band + chance.randrange(band - 2 * size)
        font = chance.choice(FONTS[part][kind if kind in ALPHABETS else "Latin"].split())
        behind = np.asarray(frame.crop((x, y, x + 6 * size, y + size))).mean(axis=(0, 1))
        ink = chance.choice([*INKS, _any_colour(chance)])
        while np.abs(behind - ink).max() < LEAST_CONTRAST:
            ink = chance.choice([*INKS, _any_colour(chance)])
        fields.append(Field(kind, x, y, size, font, ink, chance.random() < 0.25))
    return fields


def stamp(
    chance: random.Random, frame: Image.Image, tissue: NDArray[np.bool_], layout: Sequence[Field]
) -> tuple[bytes, list[Stamp]]:
    """The frame as a JPEG with these lines on it."""
    stamps = []
    for field in layout:
        text, font = _text(chance, field.kind), _font(field.font, field.size)
        edge = "white" if max(field.ink) < 100 else "black"
        at, outline = (field.x, field.y), int(field.outlined)
        behind = frame.copy()
        ImageDraw.Draw(frame).text(
            at, text, field.ink, font, "lt", stroke_width=outline, stroke_fill=edge
        )
        drawn = Image.new("L", frame.size)
        ImageDraw.Draw(drawn).text(at, text, 255, font, "lt")
        box = Box.from_corners(*(drawn.getbbox() or ()))
        area = np.s_[box.y : box.bottom, box.x : box.right]
        change = np.asarray(ImageChops.difference(frame, behind))[area].max(axis=2)
        ink = (np.asarray(drawn)[area] > 80) & (change >= VISIBLE)
        if ink.any():
            stamps.append(Stamp(field, box, ink, bool(tissue[area].any())))
    file = io.BytesIO()
    frame.save(file, "JPEG", quality=chance.randrange(75, 96))
    return file.getvalue(), stamps


def _any_colour(chance: random.Random) -> Colour:
    return chance.randrange(256), chance.randrange(256), chance.randrange(256)


def _text(chance: random.Random, kind: str) -> str:
    def word(letters: str, least: int, most: int) -> str:
        return "".join(chance.choices(letters, k=chance.randint(least, most)))

    if kind in _CJK:
        return word(ALPHABETS[kind], 3, 5)
    if kind in ALPHABETS or kind == "name":
        letters = ALPHABETS.get(kind, LATIN)
        name = f"{word(letters, 4, 8)} {word(letters, 3, 6)}"
        return name.title() if chance.random() < 0.4 else name
    if kind == "id":
        return chance.choice(("ID ", "No.", "")) + word("0123456789", 6, 10)
    first, second = chance.randint(1, 23), chance.randint(1, 12)
    if kind == "time":
        return f"{first:02}:{second:02}:{chance.randrange(60):02}"
    return chance.choice("/.-").join(
        (f"{first:02}", f"{second:02}", f"{chance.randint(1930, 2025)}")
    )


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    if name not in _font_files():
        raise SystemExit(f"The font {name} is missing. The top of {__file__} lists the packages.")
    return ImageFont.truetype(_font_files()[name], size)


@cache
def _font_files() -> dict[str, Path]:
    return {path.stem: path for path in Path("/usr/share/fonts").rglob("*.[ot]t[fc]")}
