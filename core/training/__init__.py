"""The stages of a training run, free of Prefect and MLflow."""
