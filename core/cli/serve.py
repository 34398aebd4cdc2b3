"""foldwise serve"""

import os
from pathlib import Path


def serve(
    model: str, /, *, port: int = 5001, host: str = "127.0.0.1", media_folder: Path | None = None
) -> None:
    """Answer requests for predictions over HTTP, at /invocations.

    Parameters
    ----------
    model
        A run id, a recipe's name or file (its champion), or an MLflow URI.
    port
        The port to listen on.
    host
        The address to listen on. Any but 127.0.0.1 needs FOLDWISE_AUTH=user:password.
    media_folder
        The only folder from which a request may name images, sound or video.
    """
    from foldwise.services.network import check_address

    check_address(host, port, "--port")
    if media_folder is not None:
        os.environ["FOLDWISE_MEDIA_FOLDER"] = str(media_folder.resolve())
    from foldwise.services.serving import serve_model

    serve_model(model, host, port)
