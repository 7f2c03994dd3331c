"""Where the app may be reached: this machine alone, unless its address is stated."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from niceai.errors import UserError


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Address:
    url: str | None = None
    """What people on the network type, such as https://endoscopy.example.org/niceai."""

    def __post_init__(self) -> None:
        if self.url is not None and not (self.url.startswith("https://") and self.host):
            raise UserError(f"The address must start with https:// and a host name: {self.url}")

    @property
    def host(self) -> str:
        return urlsplit(self.url or "").netloc.lower().removesuffix(":443")

    @property
    def base(self) -> str:
        """The path that every route lies under: empty, or like /niceai."""
        return urlsplit(self.url or "").path.rstrip("/")

    def admits(self, host: str, interface: str | None) -> bool:
        """Whether to answer a request with this Host header that came in on this interface."""
        if self.url:
            return host.lower().removesuffix(":443") == self.host
        name = host.rpartition(":")[0] if host.rpartition(":")[2].isdigit() else host
        return is_loopback(interface) and is_loopback(name.strip("[]").lower())

    def origin(self, host: str, scheme: str) -> str:
        """The one origin whose pages may talk to the app."""
        if self.url:
            return f"https://{self.host}"
        return f"{'https' if scheme in ('https', 'wss') else 'http'}://{host.lower()}"
