import numpy as np

from anamnex.task.features.windows import quadratic_terms, salted


def test_the_written_out_features_are_the_second_degree_kernel():
    windows, tags = salted(np.array([[1, 2, 3, 4], [1, 2, 9, 4]]), 1), np.array([[0, 1], [0, 2]])
    (first, second), values = quadratic_terms(windows, tags)
    n_shared = 4
    assert np.isclose((values**2)[first == second].sum() + 1, (n_shared + 1) ** 2)
