import io
import pickle

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import cells, columns_of, dataset_of, saved, scored

from foldwise import FoldwiseError
from foldwise.sources import likely_leaks, write_csv
from foldwise.target import Target


def one_column(values, **rules):
    frame = pd.DataFrame({"x": values, "y": np.arange(len(values)) + 0.5})
    return dataset_of(frame, columns={"x": rules})


class TestTypes:
    @pytest.mark.parametrize("suffix", ["csv", "xlsx"])
    def test_na_is_a_region_but_not_a_number(self, tmp_path, suffix):
        frame = pd.DataFrame({"region": ["EU", "NA", None], "n": [1, "NA", 3], "y": [1, 2, 4]})
        path = tmp_path / f"t.{suffix}"
        (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
        typed = dataset_of(path).frame
        assert cells(typed["region"]) == ["EU", "NA", None]
        assert cells(typed["n"]) == [1, None, 3]

    @pytest.mark.parametrize(
        ("written", "meant"),
        [
            (["true", "false", None], [1, 0, None]),
            ([True, False, None], [1, 0, None]),
            (["Sí", "NO", "si ", "?", "NA"], [1, 0, 1, None, None]),
            (["male", "female", "NA", "None"], ["male", "female", None, "None"]),
            (["yes", "no", "unknown"], ["yes", "no", "unknown"]),
            (["León", " león", "León", "A  Coruña", "*"], ["León"] * 3 + ["A Coruña", None]),
            (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
            (["+", "-", "?"], ["+", "-", None]),
            (["None", "Unknown"], ["None", "Unknown"]),
        ],
    )
    def test_booleans_and_levels(self, written, meant):
        assert cells(one_column(written).frame["x"]) == meant

    def test_declared_levels_keep_their_order_and_case(self):
        typed = one_column(["aa", "AA", "Aa"], levels=["AA", "Aa", "aa"]).frame["x"]
        assert (typed.cat.codes.tolist(), typed.cat.ordered) == ([2, 0, 1], True)

    def test_sentences_are_text_and_short_answers_are_not(self):
        random = np.random.default_rng(0)
        words = np.array(["my", "card", "lost", "where", "is", "the", "new", "fee", "why"])
        frame = pd.DataFrame(
            {
                "query": [" ".join(random.choice(words, 7)) for _ in range(100)],
                "answer": [" ".join(random.choice(words, 2)) for _ in range(100)],
                "y": random.normal(size=100),
            }
        )
        assert dataset_of(frame).types == {"query": "text", "answer": "category", "y": "number"}

    @pytest.mark.parametrize(
        ("written", "labels"),
        [
            ("-1 1", {-1.0: -1, 1.0: 1}),
            ("true false", {1.0: True, 0.0: False}),
            ("sí no Sí sí", {1.0: "sí", 0.0: "no"}),
            ("01 02", {"01": "01", "02": "02"}),
        ],
    )
    def test_the_target_keeps_the_users_own_labels(self, tmp_path, written, labels):
        lines = [f"{at}.5,{cell}" for at, cell in enumerate(written.split())]
        found = dataset_of(saved(tmp_path, "\n".join(["x,y", *lines]))).contract.labels("y")
        assert [(x, type(x)) for x in found.values()] == [
            (labels[k], type(labels[k])) for k in found
        ]
        assert found == labels

    def test_numbers_that_became_categories_are_pointed_out(self):
        dataset = one_column([*map(str, range(30)), *(f"about {n}" for n in range(10))] * 2)
        assert dataset.types["x"] == "category"
        assert any("many values are numbers: x" in notice.en for notice in dataset.notices)

    def test_a_word_among_numbered_classes_is_a_class(self):
        frame = pd.DataFrame({"x": np.arange(31) / 2, "y": [*"123" * 10, "other"]})
        dataset = dataset_of(frame, {"column": "y", "kind": "multiclass"})
        assert dataset.frame["y"].nunique() == 4


class TestContract:
    def test_an_impossible_value_is_counted_and_never_used(self, tmp_path):
        dataset = dataset_of(
            saved(tmp_path, "age,y\n30,1\n-4,2\n51,3"), columns={"age": {"min": 0}}
        )
        assert dataset.frame["age"].tolist() == [30, 51]
        assert dataset.rejected.to_dict("records") == [
            {"source": "data", "row": 3, "column": "age", "value": "-4", "rule": "min: 0"}
        ]

    @pytest.mark.parametrize(
        ("values", "rules", "failing"),
        [
            (["Red", "blue", "purple", None], {"levels": ["red", "blue"]}, ["purple"]),
            (["1", "2.0", "3"], {"levels": [1, 2]}, ["3"]),
            ([1, 2, 3], {"type": "number", "levels": [1, 2]}, ["3"]),
            ([1, 5, 9], {"min": 1, "max": 5}, ["9"]),
            (["2024-01-01", "2019-01-01"], {"min": "2020-01-01"}, ["2019-01-01"]),
            (["28001", "2800", "28001x", None], {"pattern": r"\d{5}"}, ["2800", "28001x"]),
            (["León", "LEÓN1", "Lugo"], {"pattern": r"(?i)le\w+"}, ["Lugo"]),
            (["a", "b", "a", None, None], {"unique": True}, ["a"]),
            ([1, None, 3], {"required": True}, [""]),
            (["1", "junk", "3"], {"type": "number", "required": True}, ["junk"]),
            (["yes", "maybe", "0"], {"type": "boolean"}, ["maybe"]),
            ([1.5, np.inf, 2], {}, ["inf"]),
        ],
    )
    def test_each_kind_of_rule_agrees_with_the_published_schema(self, values, rules, failing):
        dataset = one_column(values, **rules)
        assert dataset.rejected["value"].tolist() == failing
        assert len(dataset.frame) == len(values) - len(failing)
        schema = pandera.DataFrameSchema.from_yaml(io.StringIO(dataset.contract.to_yaml()))
        assert schema.validate(dataset.frame).equals(dataset.frame)

    @pytest.mark.parametrize(
        ("rules", "broken"),
        [
            ({"min": 0}, [-1.0, 2.0]),
            ({"max": 2}, [1.0, 3.0]),
            ({"type": "number", "levels": [1, 2]}, [1.0, 3.0]),
            ({"required": True}, [1.0, np.nan]),
            ({"required": True, "unique": True}, [1.0, 1.0]),
        ],
    )
    def test_the_published_schema_refuses_what_the_contract_does(self, rules, broken):
        dataset = one_column([1, 2], **rules)
        schema = pandera.DataFrameSchema.from_yaml(io.StringIO(dataset.contract.to_yaml()))
        with pytest.raises(pandera.errors.SchemaError):
            schema.validate(dataset.frame.assign(x=broken))

    def test_every_reason_is_also_given_in_spanish(self, tmp_path):
        rows = ["-1,a,1,1", "x,b,1,1", ",c,1,1", "2,c,1,1", "3,d,-1,1", "4,e,1,", "5,f,1,9", "6"]
        path = saved(tmp_path, "\n".join(["n,k,w,y", "1,z,1,1", *rows]))
        dataset = dataset_of(
            {"path": str(path), "ragged": "reject"},
            weight="w",
            columns={"n": {"min": 0, "required": True}, "k": {"unique": True}},
            contract={"max_invalid": 1, "rules": "y < 9"},
        )
        assert [rule.es for rule in dataset.rejected_in_both_languages["rule"]] == [
            "línea irregular: 1 celdas en vez de 4",
            "mínimo: 0",
            "tipo: no es un número",
            "obligatorio: falta el valor",
            "único: ya está en una fila anterior",
            "peso: es negativo",
            "target: falta el valor",
            "regla: y < 9",
        ]
        assert dataset.rejected["rule"][2] == "type: not a number"
        assert "1 × y [target: falta el valor]" in dataset.notices[-1].es

    def test_a_cell_can_be_blanked_or_the_run_stopped(self):
        blanked = one_column([1, -2, 3], min=0, on_invalid="blank")
        assert (cells(blanked.frame["x"]), len(blanked.rejected)) == ([1, None, 3], 1)
        frame = pd.DataFrame({"a": [1, -2], "b": ["x", "z"], "y": [1, 2]})
        columns = {"a": {"min": 0}, "b": {"levels": ["x"]}}
        with pytest.raises(FoldwiseError, match=r"(?s)a: 1 × min: 0.*'-2'.*b: 1 × levels"):
            dataset_of(frame, columns=columns, contract={"on_invalid": "stop"})

    def test_the_run_stops_past_the_stated_share(self):
        frame = pd.DataFrame({"x": np.arange(100.0) + 0.5, "y": np.arange(100.0) % 7})
        assert dataset_of(frame, columns={"x": {"min": 20}}).rows_set_aside == 20
        for low, contract in [(21, {}), (2, {"max_invalid": 0.01})]:
            with pytest.raises(FoldwiseError, match=f"{low} of 100 rows.*max_invalid"):
                dataset_of(frame, columns={"x": {"min": low}}, contract=contract)

    def test_rows_without_a_usable_role_are_set_aside(self):
        frame = pd.DataFrame(
            {"x": [1.5, 2, 3, 4, 5], "y": [1, None, 3, 4, 5], "w": [1, 1, -1, None, 0]}
        )
        dataset = dataset_of(frame, weight="w")
        assert dataset.frame.index.tolist() == [0, 4]
        assert (dataset.features, len(dataset.rejected)) == (["x"], 3)

    @given(
        st.lists(
            st.tuples(*[st.sampled_from(["1", "2.5", "-3", "", "?", "junk"])] * 2), max_size=30
        )
    )
    def test_rows_read_equal_rows_used_plus_rows_set_aside(self, rows):
        frame = pd.DataFrame([("4", "4"), *rows], columns=["x", "y"])
        columns = {"x": {"min": 0}, "y": {"type": "number"}}
        dataset = dataset_of(frame, columns=columns, contract={"max_invalid": 1})
        sound = frame["y"].isin(["1", "2.5", "-3", "4"]) & ~frame["x"].isin(["-3", "junk"])
        assert dataset.frame.index.tolist() == frame.index[sound].tolist()
        assert dataset.rows_read == len(dataset.frame) + dataset.rejected["row"].nunique()

    def test_all_unknown_names_are_reported_at_once(self):
        with pytest.raises(FoldwiseError, match=r"(?s)target.*'price'.*features.*'size'"):
            dataset_of(pd.DataFrame({"price": [1], "size": [2]}), "prize", features=["sise"])

    def test_total_rows_are_set_aside_unless_kept(self, tmp_path):
        path = saved(tmp_path, "k,x,y\nPaís,15,21\na,1,2\nb,2,3\nc,3,4\nd,4,5\ne,5,7")
        assert dataset_of(path).rejected["row"].tolist() == [2]
        assert dataset_of({"path": str(path), "keep_totals": True}).rows_set_aside == 0


class TestRules:
    FRAME = pd.DataFrame(
        {
            "start": ["2024-01-01", "2024-01-10", None],
            "end date": ["2024-01-05", "2024-01-02", "2024-01-01"],
            "a": [0.1, 5, 1],
            "b": [0.3, 1, 1.2],
            "sex": ["F", "M", "M"],
            "pregnant": ["yes", "yes", "no"],
            "y": [1, 2, 3],
        }
    )

    @pytest.mark.parametrize(
        "rule",
        [
            "`end date` >= start",
            "0 <= `end date` - start <= 30",
            "start < '2024-01-05'",
            "a + 0.2 == b",
            "abs(a - b) < 1",
            "not pregnant or sex == 'f'",
            "sex in ['F', 'X'] or pregnant == 'no'",
            "a not in (5, 6) and b > -1",
        ],
    )
    def test_a_rule_sets_aside_just_the_row_that_breaks_it(self, rule):
        dataset = dataset_of(self.FRAME, contract={"rules": [rule]})
        assert dataset.frame.index.tolist() == [0, 2]
        assert scored(dataset, self.FRAME)[1].str.contains("rule: ").tolist() == [
            False,
            True,
            False,
        ]

    @pytest.mark.parametrize(
        "rule",
        [
            "print(a)",
            "a.real > 0",
            "[x for x in a]",
            "a >",
            "a + b",
            "sex * 9 > 1",
            "1 < 2",
            "aa > 1",
            "sex > a",
            "-" * 400 + "a > 0",
        ],
        ids=range(10),
    )
    def test_anything_else_is_refused(self, rule):
        with pytest.raises(FoldwiseError, match=r"contract\.rules"):
            dataset_of(self.FRAME, contract={"rules": [rule]})


class TestColumnsLeftOut:
    @pytest.fixture
    def frame(self):
        random = np.random.default_rng(0)
        return pd.DataFrame(
            {
                "customer_id": random.permutation(9000)[:60],
                "ref": [f"A-{n}" for n in range(60)],
                "registro": np.arange(1, 61),
                "year": np.arange(1960, 2020),
                "income": random.permutation(90_000)[:60],
                "same": "x",
                "nothing": None,
                "once": [1.5] + [None] * 59,
                "y": random.normal(size=60),
            }
        )

    def test_each_has_its_reason(self, frame):
        dataset = dataset_of(frame)
        assert dataset.features == ["year", "income", "once"]
        reasons = {name: notice.en.partition(":")[0] for name, notice in dataset.left_out.items()}
        identifiers = dict.fromkeys(["customer_id", "ref", "registro"], "an identifier")
        assert reasons == identifiers | {"same": "constant", "nothing": "empty"}

    def test_the_recipe_has_the_last_word(self, frame):
        assert dataset_of(frame, features=["registro", "ref"]).features == ["registro", "ref"]
        assert dataset_of(frame, exclude="year").features == ["income", "once"]
        assert "registro" in dataset_of(frame, columns={"registro": {"type": "number"}}).features

    def test_what_tells_rows_apart_does_not_depend_on_the_features(self, frame):
        assert dataset_of(frame, features=["year"]).identity == ["customer_id"]
        resaved = frame.assign(customer_id=frame["customer_id"].astype(float).astype(str))
        assert (
            dataset_of(resaved).frame["customer_id"].equals(dataset_of(frame).frame["customer_id"])
        )
        frame = frame.iloc[:, 3:].assign(income=["junk", *frame["income"][1:]])
        chosen = [{"features": ["year"]}, {"exclude": ["income", "same"]}]
        for dataset in (dataset_of(frame, **settings) for settings in chosen):
            assert dataset.identity == list(frame)
            assert dataset.rows_set_aside == 0
            assert dataset.contract.apply(frame, dataset.identity)[1].isna().all()

    def test_duplicate_rows_are_counted_as_pandas_counts_them(self):
        frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (300, 5)), columns=[*"abcdy"])
        frame["a"] = frame["a"].map({0: "u", 1: "v"})
        assert dataset_of(frame).duplicates == frame.duplicated().sum()


class TestScoring:
    @pytest.fixture
    def dataset(self):
        frame = pd.DataFrame(
            {
                "n": [0, 2, 5],
                "zip": ["02134", "28001", "28001"],
                "ok": ["sí", "no", "no"],
                "y": [1, 2, 3],
            }
        )
        trained = dataset_of(frame, columns={"n": {"max": 50}})
        trained.contract = pickle.loads(pickle.dumps(trained.contract))
        return trained

    @pytest.mark.parametrize("dtype", ["object", "float64", "Int64", "category", "string"])
    def test_any_dtype_any_order_and_fresh_values(self, dataset, dtype):
        new = pd.DataFrame(
            {"OK ": [1, 0, None], "extra": 1, "zip": [2134, 999, None], "n": [40, None, -7]}
        )
        typed, problem = scored(dataset, new.astype(dtype).set_axis([7, 7, 2]))
        assert columns_of(typed) == {
            "n": [40, None, -7],
            "zip": ["02134", cells(typed["zip"])[1], None],
            "ok": [1, 0, None],
        }
        assert typed["zip"].iloc[1].startswith("999")
        assert (typed.index.tolist(), problem.notna().sum()) == ([7, 7, 2], 0)

    def test_a_breaking_row_keeps_its_place(self, dataset):
        new = pd.DataFrame({"n": ["1", "99", "x"], "zip": "28001", "ok": ["yes", "eh", "no"]})
        typed, problem = scored(dataset, new)
        assert cells(typed["n"]) == [1, None, None]
        assert cells(problem) == [
            None,
            "n = '99' (max: 50); ok = 'eh' (type: not yes or no)",
            "n = 'x' (type: not a number)",
        ]

    def test_no_rows_and_missing_columns(self, dataset):
        assert scored(dataset, dataset.raw[:0])[0].shape == (0, 3)
        with pytest.raises(FoldwiseError, match=r"no column 'zip'\. Did you mean 'zipp'"):
            scored(dataset, dataset.raw.rename(columns={"zip": "zipp"}))
        with pytest.raises(FoldwiseError, match=r"no column 'zip'\.$"):
            scored(dataset, dataset.raw.drop(columns="zip"))


class TestLeaks:
    @pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])
    def test_only_a_column_that_gives_the_target_away_is_flagged(self, classes):
        random = np.random.default_rng(0)
        y = np.sort(random.integers(0, len(classes), 400) if classes else random.normal(size=400))
        X = pd.DataFrame(
            {
                "copy": 3.0 * y + random.normal(0, 0.01, 400),
                "coded": pd.Categorical((y * (1 if classes else 8)).round().astype(str)),
                "strong": y + random.normal(0, 0.4, 400),
                "noise": random.normal(size=400),
                "few": random.integers(0, 2, 400).astype(float),
                "unique": pd.Categorical(np.arange(400).astype(str)),
            }
        )
        notices = likely_leaks(
            X, y, Target("y", "multiclass" if classes else "regression", classes=classes)
        )
        assert {notice.en.split("'")[1] for notice in notices} == {"copy", "coded"}
        assert all(notice.serious for notice in notices)

    def test_a_value_that_is_present_for_one_class_only_is_flagged(self):
        y = np.arange(200) % 10 == 0
        X = pd.DataFrame({"cancelled": pd.date_range("2024", periods=200).where(y)})
        assert len(likely_leaks(X, y.astype(int), Target("y", "binary", classes=(0, 1)))) == 1


def test_written_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame(
        {"=name": ["=1+1", "@x", "+cmd|x", "-2+3", "\t=1", "-1,5", "-", "ok"], "n": -1.5}
    )
    frame["level"] = frame["=name"].astype("category")
    write_csv(frame, buffer := io.StringIO())
    back = pd.read_csv(io.StringIO(buffer.getvalue()))
    safe = ["'=1+1", "'@x", "'+cmd|x", "'-2+3", "'\t=1", "-1,5", "-", "ok"]
    assert columns_of(back) == {"'=name": safe, "n": [-1.5] * 8, "level": safe}
