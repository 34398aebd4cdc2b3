import numpy as np
import pandas as pd
import pytest

from foldwise.features import telling_words
from foldwise.target import Target

HAPPY = np.arange(200) % 2
TEXTS = [f"the <br /> n{n % 7} {'great' if h else 'awful'}" for n, h in enumerate(HAPPY)]
X = pd.DataFrame({"review": TEXTS, "shop": "great"})
TYPES = {"review": "text", "shop": "category"}


def test_each_class_gets_its_own_word_and_no_other():
    table = telling_words(X, HAPPY, TYPES, Target("y", "binary", classes=("no", "yes")))
    assert table[["outcome", "word", "rows"]].to_numpy().tolist() == [
        ["no", "awful", 100],
        ["yes", "great", 100],
    ]
    assert table["score"].tolist() == pytest.approx([200**0.5] * 2)


def test_a_number_gets_words_for_higher_and_lower():
    y = HAPPY * 10.0 + np.random.default_rng(0).normal(size=200)
    table = telling_words(X, y, TYPES, Target("y", "regression"))
    assert dict(zip(table["outcome"], table["word"], strict=True)) == {
        "higher": "great",
        "lower": "awful",
    }
