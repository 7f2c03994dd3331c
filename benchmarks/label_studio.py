"""A client for a Label Studio Community that is running on this machine, to measure against.

Start it with analytics and its version check off (COLLECT_ANALYTICS=false,
LATEST_VERSION_CHECK=false, SENTRY_DSN= and FRONTEND_SENTRY_DSN= empty). It makes its own accounts.
"""

import mimetypes
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import BrowserContext

from niceai.nice import CATEGORIES, LABELS

PASSWORD = "only-for-a-benchmark-1"
# It has no cursor, so each of the 30 options needs a key. R and V are its own.
HOTKEYS = ("12345", "67890", "qwetj", "yuiop", "asdfg", "zxcbn")
# Asking for its tips makes its server call out, and no setting turns that off.
_NOT_ASKED_FOR = re.compile(r"^https?://(?!127\.0\.0\.1[:/])|/heidi-tips")


def stay_on_this_machine(context: BrowserContext) -> None:
    """This also turns off the browser's cache, so give both products the same."""
    context.route(_NOT_ASKED_FOR, lambda route: route.abort())


def nice_form() -> str:
    """The same job as the reading room's: one box and six grades."""
    rows = "".join(
        f'<Header value="{LABELS[category]}" size="5"/>'
        f'<Choices name="{category}" toName="image" choice="single-radio" showInline="true"'
        ' required="true">'
        + "".join(f'<Choice value="{n}" hotkey="{key}"/>' for n, key in enumerate(keys, 1))
        + "</Choices>"
        for category, keys in zip(CATEGORIES, HOTKEYS, strict=True)
    )
    return (
        '<View style="display: flex"><View style="flex: 2">'
        '<Image name="image" value="$image" zoom="true"/>'
        '<Rectangle name="box" toName="image" canRotate="false" opacity="0"/>'
        f'</View><View style="flex: 1">{rows}</View></View>'
    )


class LabelStudio:
    def __init__(self, url: str, account: str = "coordinator") -> None:
        """Signs in, and signs up first if the account is new."""
        if urlsplit(url).hostname != "127.0.0.1":
            raise SystemExit("Label Studio must be running on 127.0.0.1.")
        self.url = url.rstrip("/")
        self._http = httpx.Client(base_url=self.url, timeout=600, trust_env=False)
        for path in ("/user/login/", "/user/signup/"):
            self._http.get(path)
            form = {
                "csrfmiddlewaretoken": self._http.cookies["csrftoken"],
                "email": f"{account}@example.org",
                "password": PASSWORD,
                "how_find_us": "Other",
            }
            if self._http.post(path, data=form).is_redirect:
                return
        raise SystemExit(f"Label Studio would not sign {account} in.")

    def new_project(self, readers: int = 3) -> int:
        project = {
            "title": "NICE grades",
            "label_config": nice_form(),
            "maximum_annotations": readers,
            "sampling": "Uniform sampling",
        }
        return int(self.api("POST", "/api/projects/", json=project)["id"])

    def import_images(self, project: int, files: Iterable[Path]) -> None:
        """One upload, as when they are dropped on its import page together. It takes up to 100."""
        with ExitStack() as stack:
            parts = {
                file.name: (
                    file.name,
                    stack.enter_context(file.open("rb")),
                    mimetypes.guess_type(file)[0],
                )
                for file in files
            }
            self.api("POST", f"/api/projects/{project}/import", files=parts)

    def delete_project(self, project: int) -> None:
        self.api("DELETE", f"/api/projects/{project}/")

    def sign_in(self, context: BrowserContext) -> None:
        """Hand this account's session to a browser."""
        stay_on_this_machine(context)
        context.add_cookies(
            [{"name": n, "value": v, "url": self.url} for n, v in self._http.cookies.items()]
        )

    def api(self, method: str, path: str, **options: Any) -> Any:
        response = self.request(method, path, **options)
        return response.json() if response.content else None

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        headers = {"X-CSRFToken": self._http.cookies["csrftoken"]}
        return self._http.request(method, path, headers=headers, **options).raise_for_status()
