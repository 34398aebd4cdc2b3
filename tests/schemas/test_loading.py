import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import load_recipe
from foldwise.schemas.yaml_text import from_yaml, to_yaml

RECIPE = "sources: {main: data.csv}\ntarget: price\n"


def written(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "houses.yaml"
    path.write_text(text, encoding=encoding)
    return path


def test_paths_start_at_the_recipe_and_the_name_is_the_files(tmp_path):
    recipe = load_recipe(written(tmp_path, RECIPE))
    assert recipe.sources["main"].path == str(tmp_path / "data.csv")
    assert (recipe.name, recipe.target.column) == ("houses", "price")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_no_obstacle(tmp_path, encoding):
    recipe = load_recipe(written(tmp_path, RECIPE.replace("price", "año"), encoding))
    assert recipe.target.column == "año"


def test_words_and_codes_stay_as_typed(tmp_path):
    text = RECIPE + "columns: {c: {levels: [no, NO, 007, 12:30, 2024-01-02, true, 3]}}\n"
    recipe = load_recipe(written(tmp_path, text + "models: {ridge: {alpha: [1e-3]}}"))
    assert recipe.columns["c"].levels == ["no", "NO", "007", "12:30", "2024-01-02", True, 3]
    assert recipe.models == {"ridge": {"alpha": [0.001]}}


def test_overrides_reach_nested_keys_and_dotted_column_names():
    overrides = ["split.folds=10", "columns.Sepal.Length.min=0", "models.ridge.alpha=[1, 2]"]
    recipe = load_recipe("data.csv", target="y", models="ridge,knn", overrides=overrides)
    assert recipe.split.folds == 10
    assert recipe.columns["Sepal.Length"].min == 0
    assert recipe.models == {"ridge": {"alpha": [1, 2]}, "knn": {}}


def test_naming_models_keeps_their_grids(tmp_path):
    path = written(tmp_path, RECIPE + "models: {ridge: {alpha: [3]}, knn: {}}")
    assert load_recipe(path, models="ridge").models == {"ridge": {"alpha": [3]}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RECIPE + "split: {fold: 3}", "split: unknown key 'fold'. Did you mean 'folds'?"),
        ("sources: a.csv\ntraget: y", "Did you mean 'target'?"),
        ("sources: a.csv", "Name the column to predict"),
        ("target: y", "sources: is required"),
        (RECIPE + "target: other", "'target' is given twice"),
        (RECIPE + "joins: [{source: mian, keys: k}]", "Did you mean 'main'?"),
        (RECIPE + "split: [1", "not valid YAML"),
        ("- a list", "must hold keys"),
        ("a: " + "[" * 40 + "]" * 40, "nested more than 30"),
        ("a: &a [1]\nb: &b [*a, *a]", "alias"),
    ],
)
def test_a_bad_recipe_says_what_is_wrong(tmp_path, text, message):
    with pytest.raises(FoldwiseError) as error:
        load_recipe(written(tmp_path, text))
    assert message in str(error.value)


def test_a_syntax_error_does_not_quote_the_line(tmp_path):
    with pytest.raises(FoldwiseError) as error:
        load_recipe(written(tmp_path, "sources: {a: {url: 'postgresql://u:hunter2@h/d}}"))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("short", "change", "written_out"),
    [
        (
            "prepare: {impute: [median, knn]}",
            "prepare.impute.flags=false",
            "prepare: {impute: {method: [median, knn], flags: false}}",
        ),
        (
            "columns: {x.1: {outliers: clip}}",
            "columns.x.1.outliers.rule=mad",
            "columns: {x.1: {outliers: {action: clip, rule: mad}}}",
        ),
        ("prepare: {target: log}", "prepare.target.method=sqrt", "prepare: {target: sqrt}"),
        (
            "joins: [{source: main, keys: [a]}]",
            "joins.0.keys=[b]",
            "joins: [{source: main, keys: [b]}]",
        ),
        (
            "columns: {a: &both {min: 0}, b: *both}",
            "columns.a.min=1",
            "columns: {a: {min: 1}, b: {min: 0}}",
        ),
    ],
)
def test_setting_one_key_keeps_what_stands_beside_it(tmp_path, short, change, written_out):
    changed = load_recipe(written(tmp_path, RECIPE + short), overrides=[change])
    assert changed == load_recipe(written(tmp_path, RECIPE + written_out))


def test_a_list_is_changed_by_position(tmp_path):
    path = written(tmp_path, RECIPE + "joins: [{source: main, keys: [a]}]")
    with pytest.raises(FoldwiseError, match="position in the list, from 0 to 0"):
        load_recipe(path, overrides=["joins.keys=[b]"])


def test_a_suggestion_that_names_the_key_required_is_kept(tmp_path):
    with pytest.raises(FoldwiseError, match="Did you mean 'required'"):
        load_recipe(written(tmp_path, RECIPE + "columns: {x: {requird: true}}"))


@given(st.text("01eE.+-_~xno", max_size=5) | st.floats(allow_nan=False) | st.integers())
@example("1E5")
def test_written_settings_load_as_they_were(value):
    assert from_yaml(to_yaml({"key": [value]}), "") == {"key": [value]}
