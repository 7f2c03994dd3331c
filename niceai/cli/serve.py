"""`niceai serve`."""

from pathlib import Path
from typing import Annotated

import typer

from niceai.cli import context

app = typer.Typer()

Port = Annotated[int, typer.Option(min=1, max=65535)]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The interface to listen on.")] = "127.0.0.1",
    port: Port = 8501,
    url: Annotated[
        str | None, typer.Option(help="The https address that people on the network type.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A PEM certificate chain.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The certificate's key.")
    ] = None,
    proxy: Annotated[
        str | None, typer.Option(help="The IP address of a reverse proxy that provides TLS.")
    ] = None,
) -> None:
    """Serve the study to browsers."""
    from niceai.web import server

    server.serve(
        context.workspace(),
        host=host,
        port=port,
        url=url,
        certificate=certificate,
        key=key,
        proxy=proxy,
    )
