# Which vowel is sung? Run make_data.py first.
name: vowels
sources:
  vowels: {path: data/vowels.csv}
target: {column: vowel}
columns:
  file: {type: audio, media_folder: data/sounds}
