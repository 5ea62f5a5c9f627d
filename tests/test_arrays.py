import numpy as np
import pytest

from cleanse.arrays import column_quantiles

SHARES = [0, 0.02, 0.5, 0.9, 1]


@pytest.mark.parametrize("seed", range(5))
def test_column_quantiles_are_numpys(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((30, 4)) < 0.3, np.nan, rng.normal(size=(30, 4)))
    assert column_quantiles(values, SHARES) == pytest.approx(np.nanquantile(values, SHARES, axis=0))


@pytest.mark.parametrize("rows", [0, 3])
def test_a_column_of_blanks_has_no_quantiles(rows):
    assert np.isnan(column_quantiles(np.full((rows, 2), np.nan), SHARES)).all()
