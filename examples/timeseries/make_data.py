"""Exports weekly carbon dioxide at Mauna Loa from statsmodels (pip install statsmodels).

The measurements are by C. D. Keeling and T. P. Whorf, and are in the public domain.
"""

from pathlib import Path

from statsmodels.datasets import co2

(folder := Path(__file__).parent / "data").mkdir(exist_ok=True)
co2.load_pandas().data.to_csv(folder / "co2.csv", index_label="week")
