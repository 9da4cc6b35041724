"""SciPy and scikit-learn on tensors, through the Array API, against their results on arrays."""

import numpy as np
import pytest
import scipy.sparse.linalg
import sklearn
from scipy import fft, special, stats
from sklearn import decomposition, discriminant_analysis, linear_model, metrics, preprocessing
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline

import tftensor as tft

TOLERANCES = {"float32": 2e-4, "float64": 1e-10}


def assert_agrees(actual, expected, dtype):
    if isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_agrees(*pair, dtype)
        return
    if type(expected) is not float:
        assert isinstance(actual, tft.Tensor)
        assert actual.shape == np.shape(expected)
    scale = np.max(np.abs(expected), initial=1)
    np.testing.assert_allclose(np.asarray(actual), expected, 0, TOLERANCES[dtype] * scale)


@pytest.fixture(params=TOLERANCES)
def dtype(request):
    return request.param


@pytest.fixture
def problem(rng, dtype):
    """Features, a response, and three classes."""
    classes = np.arange(90) % 3
    x = rng.standard_normal((90, 6)) * np.arange(1, 7) + 4 * np.eye(6)[classes]
    y = x @ rng.standard_normal(6) + rng.standard_normal(90)
    return x.astype(dtype), y.astype(dtype), classes


def pca(solver, **options):
    def fit(x, y, classes):
        model = decomposition.PCA(3, svd_solver=solver, **options).fit(x)
        reduced = model.transform(x)
        return model.components_, model.explained_variance_, model.inverse_transform(reduced)

    return fit


def ridge(x, y, classes):
    model = linear_model.Ridge(0.5, solver="svd").fit(x, y)
    return model.coef_, model.predict(x), model.score(x, y)


def discriminant(x, y, classes):
    model = discriminant_analysis.LinearDiscriminantAnalysis().fit(x, classes)
    right = float(round(model.score(x, classes) * len(x)))  # averaged in the default float dtype
    return model.coef_, model.predict(x), model.predict_proba(x), right


def pipeline(x, y, classes):
    x_train, x_test, y_train, y_test = train_test_split(x, y, random_state=0)
    model = make_pipeline(preprocessing.MinMaxScaler(), linear_model.Ridge(solver="svd"))
    predicted = model.fit(x_train, y_train).predict(x_test)
    score = float(cross_val_score(model, x, y, cv=3).mean())
    return predicted, metrics.mean_squared_error(y_test, predicted), score


MODELS = {
    "pca": pca("full"),
    "pca-eigh": pca("covariance_eigh", whiten=True),
    "pca-randomized": pca("randomized", power_iteration_normalizer="QR", random_state=0),
    "ridge": ridge,
    "discriminant": discriminant,
    "pipeline": pipeline,
}


@pytest.mark.parametrize("name", MODELS)
def test_scikit_learn(name, problem, dtype):
    expected = MODELS[name](*problem)
    with sklearn.config_context(array_api_dispatch=True):
        actual = MODELS[name](*map(tft.tensor, problem))
    assert_agrees(actual, expected, dtype)
    assert actual[0].dtype == dtype


def test_scikit_learn_without_dispatch_takes_tensors_as_arrays(problem, dtype):
    actual, expected = ridge(*map(tft.tensor, problem)), ridge(*problem)
    np.testing.assert_allclose(actual[1], expected[1], TOLERANCES[dtype])


# Each takes two matrices of positive numbers.
SCIPY = {
    "describe": lambda a, b: stats.describe(a)[1:],
    "zscore": lambda a, b: stats.zscore(a, axis=1),
    "moments": lambda a, b: (stats.skew(a), stats.kurtosis(a), stats.moment(a, order=3)),
    "means": lambda a, b: (stats.gmean(a), stats.hmean(a), stats.sem(a), stats.variation(a)),
    "entropy": lambda a, b: stats.entropy(a, b),
    "ttest_ind": lambda a, b: stats.ttest_ind(a, b)[:2],
    "ttest_1samp": lambda a, b: stats.ttest_1samp(a, 1.0)[:2],
    "pearsonr": lambda a, b: stats.pearsonr(a, b, axis=1)[:2],
    "normaltest": lambda a, b: stats.normaltest(a)[:2],
    "bartlett": lambda a, b: stats.bartlett(a, b)[:2],
    "logsumexp": lambda a, b: special.logsumexp(a, axis=0, b=b),
    "softmax": lambda a, b: (special.softmax(a, axis=1), special.log_softmax(a, axis=0)),
    "special": lambda a, b: (special.erf(a), special.gammaln(a), special.expit(a), special.ndtr(a)),
    "special2": lambda a, b: (special.xlogy(a, b), special.gammainc(a, b), special.rel_entr(a, b)),
    "fft": lambda a, b: (fft.fft(a), fft.ifft(a, axis=0), fft.fftn(a), fft.fft2(a)),
    "rfft": lambda a, b: (fft.rfft(a), fft.irfft(fft.rfft(a)), fft.fftshift(a), fft.dct(a)),
}


@pytest.mark.parametrize("name", SCIPY)
def test_scipy(name, rng, dtype):
    a, b = rng.uniform(0.2, 2, (2, 24, 10)).astype(dtype)
    assert_agrees(SCIPY[name](tft.tensor(a), tft.tensor(b)), SCIPY[name](a, b), dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil"])
def test_sparse_products(form, dtype):
    matrix = scipy.sparse.csr_array([[1.0, 0], [2, 3]]).asformat(form)
    for dense in (np.array([1, 0], dtype), np.array([[1, 0], [1, 1]], dtype)):
        np.testing.assert_array_equal(matrix @ tft.tensor(dense), matrix @ dense, strict=True)
        np.testing.assert_array_equal(tft.tensor(dense) @ matrix, dense @ matrix, strict=True)


@pytest.mark.parametrize("solver", "cg bicgstab gmres lgmres minres qmr lsqr lsmr spsolve".split())
def test_sparse_solvers(solver):
    matrix = scipy.sparse.csr_array([[4.0, 1], [1, 3]])
    found = getattr(scipy.sparse.linalg, solver)(matrix, tft.tensor([6, 7], dtype="float64"))
    np.testing.assert_allclose(found if solver == "spsolve" else found[0], [1, 2])
