"""The plain, unpenalised model of the target's kind, with its own preparation."""
