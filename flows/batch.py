"""The parameters that the score and monitor flows share."""

from typing import Annotated

from pydantic import Field

Model = Annotated[
    str, Field(description="A recipe's file or name (its champion), a run id or an MLflow URI.")
]
Data = Annotated[str, Field(description="The new rows' path or URL. Blank: the recipe's.")]
