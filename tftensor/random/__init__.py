"""Random numbers with NumPy's names and arguments, but not its values.

A generator from `default_rng` has a stream of its own. The functions of this module are the methods
of one `RandomState`, which draws from the stream that `tftensor.manual_seed` restarts.

>>> rng = tft.random.default_rng(7)
>>> rng.integers(4, 5, size=3).tolist(), rng.normal(size=(2, 3)).dtype.name
([4, 4, 4], 'float64')
"""

from .. import _naming
from .._ops.generators import ProcessStream
from ._generator import Generator, RandomState, default_rng

__all__ = [
    "Generator", "RandomState", "beta", "binomial", "bytes", "chisquare", "choice", "default_rng",
    "dirichlet", "exponential", "gamma", "geometric", "gumbel", "laplace", "logistic", "lognormal",
    "multinomial", "multivariate_normal", "negative_binomial", "normal", "pareto", "permutation",
    "poisson", "rand", "randint", "randn", "random", "random_sample", "rayleigh", "seed", "shuffle",
    "standard_cauchy", "standard_exponential", "standard_gamma", "standard_normal", "standard_t",
    "triangular", "uniform", "weibull",
]  # fmt: skip

_naming.publish(__name__, [Generator, RandomState, default_rng])

_shared = RandomState(0)
_shared._stream = ProcessStream()

beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
gamma = _shared.gamma
geometric = _shared.geometric
gumbel = _shared.gumbel
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
weibull = _shared.weibull
