# Handwritten digits, from a folder with a subfolder for each class. Run make_data.py first.
name: digits
sources:
  pictures: {path: data}
target: {column: label, kind: multiclass}
columns:
  file: {type: image, media_folder: data}
