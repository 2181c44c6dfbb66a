import pytest

from anamnex import InputError
from anamnex.training.comparison import Comparison, make_splits
from anamnex.training.vectors import train_vectors
from tests import tiny

SPLITS = make_splits(tiny.english(), None, 0)


def write_vectors(path, seed):
    assert train_vectors([note.text for note in tiny.english()], path, width=8, n_epochs=1, seed=seed) > 10


def test_a_comparison_tests_its_differences_and_resumes_while_its_files_are_the_same(tmp_path):
    announced = []
    write_vectors(tmp_path / "vectors.txt", seed=0)
    comparison = Comparison(tmp_path, vectors=tmp_path / "vectors.txt", announce=announced.append)
    recipes = [tiny.small("bcr"), tiny.small("jbb", n_epochs=1)]
    report = comparison.run(recipes, SPLITS)
    assert float(report.split("p-values for mentions")[1].split("| jbb |")[1].split("|")[0]) < 0.001
    assert "illegal sequence" in report and "| relations/valueOf |" in report
    assert (tmp_path / "report.png").stat().st_size
    assert comparison.run(recipes, SPLITS) == report
    assert len(announced) == 2

    write_vectors(tmp_path / "vectors.txt", seed=1)
    comparison.run(recipes[1:], SPLITS)
    assert len(announced) == 3


def test_the_search_tries_nine_alphas_and_the_ablations_follow(tmp_path):
    announced = []
    comparison = Comparison(tmp_path, announce=announced.append)
    report = comparison.run([tiny.small("jbcb", n_epochs=1)], SPLITS, search_alpha=True, ablate=True)
    assert announced[:10] == [*(f"jbcb: alpha 0.{tenths}" for tenths in range(1, 10)), "jbcb: 1 of 1"]
    assert all(f"| jbcb less {what} |" in report for what in ("alpha", "constraints", "both"))


def test_a_recipe_that_cannot_run_is_refused_before_any_is_trained(tmp_path):
    with pytest.raises(InputError, match="--parser"):
        Comparison(tmp_path).run([tiny.small("bcr"), tiny.small("miwa-bansal")], SPLITS)
    assert not any(tmp_path.iterdir())
