"""Runs, artefacts and models in MLflow."""
