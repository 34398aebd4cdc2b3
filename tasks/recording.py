"""Keeping a run's findings and model in MLflow."""

from pathlib import Path

import pandas as pd

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Study
from foldwise.monitoring.reference import reference_of
from foldwise.report import figures, render_report
from foldwise.tasks.artifacts import publish
from foldwise.tasks.stage import stage
from foldwise.tracking import promotion, training_log
from foldwise.tracking.liveness import scratch_folder
from foldwise.tracking.result import Logged
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.saving import log_model
from foldwise.training.artefacts import write_artefacts


@stage(done=97)
def log(run: TrackedRun, study: Study, evaluation: Evaluation, explanation: Explanation) -> Logged:
    scratch = scratch_folder(run.name)
    _write_files(study, evaluation, explanation, scratch / "artifacts")
    artifacts = training_log.log_files(run, scratch / "artifacts")
    training_log.log_findings(run, study, evaluation)
    reference = reference_of(study.split, evaluation.sample)
    return Logged(run.id, log_model(run, study, reference, scratch), artifacts)


@stage(done=99)
def promote(
    run: TrackedRun, logged: Logged, study: Study, evaluation: Evaluation, raw: pd.DataFrame
) -> promotion.Promotion:
    decision = promotion.consider(run, logged.model, study, evaluation, raw)
    scores = pd.DataFrame({"test": evaluation.test, "baseline": evaluation.baseline})
    publish("Result", run.experiment, [str(decision)], [scores.reset_index(names="metric")])
    return decision


def _write_files(
    study: Study, evaluation: Evaluation, explanation: Explanation, folder: Path
) -> None:
    (folder / "figures").mkdir(parents=True)
    write_artefacts(study, evaluation, explanation, folder)
    (folder / "report.html").write_text(render_report(study, evaluation, explanation), "utf-8")
    for name, svg in figures(study, evaluation, explanation).items():
        (folder / "figures" / name).write_text(svg, "utf-8")
