"""The one-page report."""

from foldwise.report.page import figures, render_report

__all__ = ["figures", "render_report"]
