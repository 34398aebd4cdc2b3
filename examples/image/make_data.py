"""Saves scikit-learn's handwritten digits as PNG files, in a folder for each digit.

The data is by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

from pathlib import Path

from PIL import Image
from sklearn.datasets import load_digits

digits = load_digits()
for number, (pixels, digit) in enumerate(zip(digits.images, digits.target, strict=True)):
    (folder := Path(__file__).parent / "data" / str(digit)).mkdir(parents=True, exist_ok=True)
    Image.fromarray((255 - pixels * 255 / 16).astype("uint8")).save(folder / f"{number}.png")
