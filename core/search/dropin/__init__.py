"""What `foldwise.GridSearchCV` needs in order to speak scikit-learn's language."""
