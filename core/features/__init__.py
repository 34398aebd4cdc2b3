"""Text, pictures, sound, video and time series as columns. Importing it registers the encoders."""

from functools import partial

from foldwise.features.history import History
from foldwise.features.media import Media, read_media
from foldwise.features.series import add_history
from foldwise.features.variants import SPECS, choices, requirements
from foldwise.features.words import telling_words
from foldwise.steps import register_encoder

__all__ = ["History", "Media", "add_history", "read_media", "requirements", "telling_words"]

for _kind in SPECS:
    register_encoder(_kind, partial(choices, _kind))
