import json

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from support.library import study_of
from support.postgres import postgres_server
from support.tables import cells, columns_of, recipe_for, saved, table_of

from foldwise import FoldwiseError
from foldwise.sources import combine, ingest, ingest_all, validate


def recipe_joining(folder, main, other, columns=None, **join):
    return recipe_for(
        saved(folder, main, "main.csv"),
        others={"other": str(saved(folder, other, "other.csv"))},
        joins=[{"source": "other", **join}],
        columns=columns or {},
    )


def joined(folder, main, other, **join):
    return table_of(recipe_joining(folder, main, other, **join))


def test_codes_with_and_without_their_zero_join_to_different_rows(tmp_path):
    table = joined(tmp_path, "zip,y\n02134,1\n2134,2", "zip,town\n2134,b\n02134,a", keys="zip")
    assert cells(table.frame["town"]) == ["a", "b"]


def test_blank_keys_never_match(tmp_path):
    table = joined(tmp_path, "c,y\n1,1\n,2\n2,3", "c,name\n1,a\n2,b\n,x\n,z", keys="c")
    assert cells(table.frame["name"]) == ["a", None, "b"]
    assert (table.joins[0].matched, table.joins[0].unmatched, table.joins[0].blank_keys) == (
        2,
        1,
        1,
    )
    assert "2 of 3 rows matched (66.7%)" in table.notices[-1].en


def test_several_keys_with_other_names_and_spellings(tmp_path):
    main = "n;place;day;y\n1.0; león;25/03/2024;1\n2;Lugo;02/04/2024;2\n2;Lugo;;3"
    other = "N,town,date,v\n2,Lugo,2024-04-02,b\n1,León,2024-03-25,a\n2,Lugo,2024-02-04,x"
    table = joined(tmp_path, main, other, keys={"n": "N", "place": "town", "day": "date"})
    assert cells(table.frame["v"]) == ["a", "b", None]


def test_long_numeric_keys_stay_exact(tmp_path):
    pd.DataFrame({"k": pd.array([2**60, 2**60 + 1, None]), "v": [*"abc"]}).to_parquet(
        tmp_path / "o.parquet"
    )
    main = saved(tmp_path, f"k,y\n{2**60 + 1},1\n{2**60 + 2},2")
    others = {"o": str(tmp_path / "o.parquet")}
    table = table_of(recipe_for(main, others=others, joins=[{"source": "o", "keys": "k"}]))
    assert cells(table.frame["v"]) == ["b", None]


def test_a_join_that_would_multiply_rows_shows_the_keys(tmp_path):
    with pytest.raises(FoldwiseError, match=r"multiply rows.*such as b\. .*aggregate"):
        joined(tmp_path, "k,y\na,1\nb,2", "k,v\na,1\nb,2\nb,3\nc,1\nc,2", keys="k")


def test_mistakes_in_a_join_are_named(tmp_path):
    with pytest.raises(FoldwiseError, match=r"'other' has no column 'kee'\. Did you mean 'key'"):
        joined(tmp_path, "kee,y\na,1", "key,v\na,1", keys="kee")
    with pytest.raises(FoldwiseError, match="has no mean"):
        joined(tmp_path, "k,y\na,1", "k,v,n\na,x,1", keys="k", aggregate={"v": "mean"})


def test_each_source_keeps_its_locale_and_answers_for_its_cells(tmp_path):
    main, other = (
        "k,a,y\nu,1.234,1.5\nv,1.111,2.5\nw,1.5,3",
        "k;b;c\nw;5;-1,5\nv;2.000;2,5\nu;1.234;0,5",
    )
    recipe = recipe_joining(tmp_path, main, other, columns={"c": {"min": 0}}, keys="k")
    dataset = validate(table_of(recipe), recipe)
    assert columns_of(dataset.frame[["a", "b"]]) == {"a": [1.234, 1.111], "b": [1234, 2000]}
    assert dataset.rejected[["source", "row"]].to_numpy().tolist() == [["other", 2]]


def test_scoring_repeats_the_names_and_the_date_order(tmp_path):
    main = "day,year,y\n25/03/2024,2024,1\n02/04/2024,2024,2"
    other = "day,year\n2024-03-25,1999\n2024-06-05,2001\n2024-05-06,2002"
    recipe = recipe_joining(tmp_path, main, other, keys="day")
    dataset = validate(table_of(recipe), recipe)
    assert cells(dataset.frame["other_year"]) == [1999, None]
    new = ingest(
        "data", recipe.sources["data"].pointing_at(str(saved(tmp_path, "Day\n05/06/2024"))), recipe
    )
    table = combine(ingest_all(recipe) | {"data": new}, recipe, dataset.contract.joined)
    assert cells(table.frame["other_year"]) == ["2001"]


def test_summaries_of_a_one_to_many_source(tmp_path):
    other = "k;t;v;kind\na;3;1,5;x\na;1;4,5;z\na;2;-9;z\nb;1;;w\n;1;7;w"
    aggregate = {"v": ["count", "mean", "min", "max", "sum", "last"], "kind": "last"}
    join = {"keys": "k", "aggregate": aggregate, "order_by": "t", "columns": {"v": {"missing": -9}}}
    recipe = recipe_joining(tmp_path, "k,y\na,1\nb,2\nc,3\n,4", other, **join)
    frame = validate(table_of(recipe), recipe).frame
    assert columns_of(frame.filter(like="other_")) == {
        "other_count": [3, 1, 0, None],
        "other_v_count": [2, 0, 0, None],
        "other_v_mean": [3, None, None, None],
        "other_v_min": [1.5, None, None, None],
        "other_v_max": [4.5, None, None, None],
        "other_v_sum": [6, None, None, None],
        "other_v_last": [1.5, None, None, None],
        "other_kind_last": ["x", "w", None, None],
    }


def test_a_tolerance_refuses_stale_matches(tmp_path):
    main = "at,y\n2024-01-01 10:30,1\n2024-01-01 15:00,2\n2024-01-01 09:00,3\n,4"
    as_of = {"time": "at", "source_time": "seen", "tolerance": "2h"}
    table = joined(tmp_path, main, "seen,v\n2024-01-01T11:00:00+01:00,a", as_of=as_of)
    assert cells(table.frame["v"]) == ["a", None, None, None]


EVENTS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9)), min_size=1, unique=True)


@given(EVENTS, EVENTS, st.booleans())
def test_as_of_joins_never_look_ahead(tmp_path_factory, ours, theirs, strict):
    folder = tmp_path_factory.mktemp("t")
    main, other = (
        f"k,t,{v}\n" + "".join(f"{k},{t},{t}\n" for k, t in x)
        for v, x in [("y", ours), ("v", theirs)]
    )
    join = {"keys": "k", "as_of": {"time": "t", "strict": strict}}
    earlier = [[s for j, s in theirs if j == k and s <= t - strict] for k, t in ours]
    latest = joined(folder, main, other, **join).frame["v"].astype(float)
    assert cells(latest) == [max(times, default=None) for times in earlier]
    summed = joined(folder, main, other, aggregate={"v": "sum"}, **join).frame
    assert cells(summed["other_count"]) == list(map(len, earlier))
    assert cells(summed["other_v_sum"]) == [sum(times) if times else None for times in earlier]


def test_five_flight_tables_train_from_one_recipe_with_one_in_postgresql(shared_data, monkeypatch):
    folder = shared_data / "multi"
    task = json.loads((folder / "tasks.json").read_text())[0]
    names = ["flights", "planes", "airlines", "weather", "airports"]
    sources = {name: {"path": str(folder / "flights" / f"{name}.csv")} for name in names}
    joins = [
        {"source": name, "keys": dict(zip(join["flights_key"], join["key"], strict=True))}
        for name, join in zip(names[1:], task["joins"], strict=True)
    ]
    planes = pd.read_csv(sources["planes"]["path"])
    with postgres_server() as url:
        planes.to_sql("planes", sa.create_engine(url, poolclass=sa.NullPool), index=False)
        monkeypatch.setenv("PLANES_DB", url)
        sources["planes"] = {"url": "${PLANES_DB}", "query": "select * from planes"}
        features = ["dep_delay", "distance", "seats", "planes_year", "temp", "alt", "name"]
        recipe = {"sources": sources, "joins": joins, "features": features}
        study = study_of(recipe, "arr_delay", models="linear")
    dataset = study.split.dataset
    assert [x.unmatched for x in dataset.joins] == [x["unmatched_flights"] for x in task["joins"]]
    assert (dataset.rows_read, dataset.rows_set_aside) == (20_000, 557)
    flights = pd.read_csv(sources["flights"]["path"]).loc[dataset.frame.index]
    np.testing.assert_array_equal(
        dataset.frame["seats"], flights.merge(planes, "left", "tailnum")["seats"]
    )
    errors = (
        study.predictor.predict(dataset.raw.loc[flights.index])["prediction"] - flights["arr_delay"]
    )
    assert errors.std() < flights["arr_delay"].std() / 2
