# Which package does a docstring come from? Run make_data.py first.
name: docstrings
sources:
  docstrings: {path: data/docstrings.csv}
target: {column: package}
metric: accuracy
# The text is recognised without being declared. To compare TF-IDF with other methods:
# columns:
#   docstring: {text: {method: [tfidf, word2vec, embedding], model: Xenova/all-MiniLM-L6-v2}}
