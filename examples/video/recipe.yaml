# Which way does the disc move? Run make_data.py first.
name: motion
sources:
  clips: {path: data}
target: {column: label}
columns:
  file: {type: video, media_folder: data}
