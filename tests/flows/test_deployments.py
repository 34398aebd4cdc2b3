from datetime import timedelta
from pathlib import Path

import pytest

from foldwise.flows.deployments import deployments
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import load_recipe


def deployed(**settings):
    recipe = load_recipe({"name": "shop", "sources": "a.csv", "target": "y", **settings})
    return {f"{d.flow_name}/{d.name}": d for d in deployments({Path("shop.yaml"): recipe})}


def test_an_interval_keeps_its_phase_and_zone_across_restarts():
    monitor = {"source": "b.csv", "schedule": {"interval": "PT6H", "timezone": "Asia/Tokyo"}}
    first, second = (deployed(monitor=monitor)["monitor/shop"].schedules[0].schedule for _ in "ab")
    assert first == second
    assert (first.interval, first.timezone) == (timedelta(hours=6), "Asia/Tokyo")
    assert not deployed(monitor=monitor)["train/shop"].schedules


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"schedule": {"cron": "every day"}}, "not a cron expression"),
        ({"schedule": {"cron": "0 6 * * *", "timezone": "Europe/Madird"}}, "Europe/Madrid"),
        ({"schedule": {"cron": "0 6 * * *", "interval": 60}}, "either cron or interval"),
        ({"score": {"source": "b.csv", "schedule": {"interval": 60}}}, "needs source and out"),
        ({"score": {"out": {"url": "sqlite:///a.db"}}}, "url and table"),
    ],
)
def test_settings_that_cannot_run_get_a_message(settings, message):
    with pytest.raises(FoldwiseError, match=message):
        deployed(**settings)
