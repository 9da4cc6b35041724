"""Derive the constants and polynomials of the math kernels, and write them into kernels/math/.

Run it with mpmath installed, and optionally the names of the polynomials to fit. A header asks for
one with a comment `/* fit NAME = expression */` and an `#if` block, which this fills, lowest
coefficient first. The expression calls `series` or `odd`, and may use mpmath's names, the constants
and `by_precision(single, double)`. Its range is a little wider than a reduction that rounds
promises.

Each polynomial is a weighted minimax fit, found by Remez's exchange on a grid. Its coefficients are
rounded one at a time, lowest first, and the rest are fitted again after each, so that they make up
for the rounding.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import mpmath
from mpmath import mp, mpf

mp.dps = 60
FOLDER = Path(__file__).parents[1] / "src/kernels/math"
REQUEST = re.compile(r"(/\* fit (\w+) = (.*?) \*/\n)#if .*?#endif\n", re.DOTALL)
GRID_POINTS = 600
SINGLE, DOUBLE = 24, 53  # significant bits

Function = Callable[[mpf], mpf]
Points = list[tuple[mpf, mpf, mpf]]  # x, y, weight
Series = tuple[Points, int]  # and the number of terms


def series(
    low: mpf, high: mpf, terms: int, target: Function, weight: Function | None = None,
    centre: mpf | None = None,
) -> Series:  # fmt: skip
    """P is fitted to `target`; an error e in it is a relative error of e * weight in the result.

    The default weight makes the target the result. With a `centre` K, P's variable is not the x of
    the range and the functions, but (x - K) / (x + K).
    """
    low, high = (
        mpf(end) if centre is None else (end - centre) / (end + centre) for end in (low, high)
    )
    points = []
    for i in range(GRID_POINTS):
        variable = (high + low) / 2 - (high - low) / 2 * mp.cospi((i + mpf("0.5")) / GRID_POINTS)
        x = variable if centre is None else centre * (1 + variable) / (1 - variable)
        y = target(x)
        points.append((variable, y, weight(x) if weight else 1 / y))
    return points, terms


def odd(function: Function, end: mpf, terms: int) -> Series:
    """The series of f(x) = x + x^3 P(x^2) on [0, end]."""
    return series(
        0, end**2, terms,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )  # fmt: skip


def rounded(value: mpf, bits: int, direction: str = "n") -> mpf:
    return mp.fadd(value, 0, prec=bits, rounding=direction)


def alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    """The worst point of each run of one sign, less the mildest ends if there are too many."""
    peaks = [0]
    for index, error in enumerate(errors):
        if error * errors[peaks[-1]] < 0:
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def errors_at(points: Points, coefficients: list[mpf]) -> list[mpf]:
    return [weight * (mp.polyval(coefficients[::-1], x) - y) for x, y, weight in points]


def worst_error(points: Points, coefficients: list[mpf]) -> mpf:
    return max(map(abs, errors_at(points, coefficients)))


def remez(points: Points, count: int) -> list[mpf]:
    """The polynomial with the least worst |weight * (P(x) - y)|."""
    reference = [int((i + 0.5) * len(points) / (count + 1)) for i in range(count + 1)]
    for _ in range(10):
        chosen = [points[index] for index in reference]
        rows = [[x**j for j in range(count)] + [(-1) ** i / weight]
                for i, (x, _, weight) in enumerate(chosen)]  # fmt: skip
        coefficients = list(mp.lu_solve(rows, [y for _, y, _ in chosen]))[:count]
        peaks = alternating_peaks(errors_at(points, coefficients), count + 1)
        if peaks == reference or len(peaks) <= count:
            break
        reference = peaks
    return coefficients


def fit(points: Points, terms: int, bits: int) -> tuple[list[mpf], mpf]:
    """The rounded coefficients, and their worst relative error."""
    coefficients, rest = [], remez(points, terms)
    while rest:
        lowest = rounded(rest.pop(0), bits)
        coefficients.append(lowest)
        points = [(x, (y - lowest) / x, abs(weight * x)) for x, y, weight in points]
        # The division puts a pole at zero, so the exchange can fail; the old fit then stands.
        try:
            refitted = remez(points, len(rest)) if rest else []
        except ZeroDivisionError:
            continue
        if worst_error(points, refitted) < worst_error(points, rest):
            rest = refitted
    return coefficients, worst_error(points, [])


def constants(bits: int) -> dict[str, mpf]:
    def split(name: str, value: mpf, high_bits: int = bits, direction: str = "n") -> dict[str, mpf]:
        high = rounded(value, high_bits, direction)
        return {f"{name}_HI": high, f"{name}_LO": rounded(value - high, bits)}

    single = bits == SINGLE
    short = bits - (9 if single else 12)  # leaves room for a product with any exponent
    half_pi = split("HALF_PI", mp.pi / 2)
    return {
        **split("LN2", mp.ln2, short, "d"),  # down, so that both parts of -inf * ln 2 are negative
        **split("LOG10_2", mp.log10(2), short),
        **split("LOG2_E", 1 / mp.ln2),
        **split("LOG10_E", 1 / mp.ln10),
        **split("TWO_THIRDS", mpf(2) / 3),
        **half_pi,
        "HALF_PI_REST": mp.pi / 2 - sum(half_pi.values()),
        "TWO_OVER_PI": 2 / mp.pi,
        "SQRT_TWO_OVER_PI": mp.sqrt(2 / mp.pi),
        "SQRT_HALF": mp.sqrt(0.5),
        "SINH_SERIES_END": mpf("1.25"),
        "TANH_SERIES_END": mpf("0.625"),
        "ERF_SERIES_END": mpf(1),
        "ERFC_SERIES_END": mpf(11 if single else 28),  # erfc has underflowed there
        "ERFC_CENTRE": mpf(2 if single else 4),
    }


def literal(value: mpf, bits: int) -> str:
    digits, exponent = float(rounded(value, bits)).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}{'f' if bits == SINGLE else ''}"


def define_constants(bits: int) -> str:
    return "".join(f"#define {name} ({literal(v, bits)})\n" for name, v in constants(bits).items())


def define_polynomial(name: str, expression: str, bits: int) -> str:
    names = {**vars(mpmath), **constants(bits), "series": series, "odd": odd}
    names["by_precision"] = lambda single, double: single if bits == SINGLE else double
    coefficients, error = fit(*eval(expression.replace("\n *", " "), names), bits)
    words = [literal(coefficient, bits) for coefficient in coefficients]
    width = 5 if bits == SINGLE else 3
    rows = [", ".join(words[start : start + width]) for start in range(0, len(words), width)]
    heading = f"#define {name} /* relative error 2^{float(mp.log(error, 2)):.1f} */ \\\n    "
    return heading + ", \\\n    ".join(rows) + "\n"


def for_both_precisions(define: Callable[[int], str]) -> str:
    return f"#if REAL_BITS == 32\n{define(SINGLE)}#else\n{define(DOUBLE)}#endif\n"


def answer(request: re.Match[str]) -> str:
    comment, name, expression = request.groups()
    if sys.argv[1:] and name not in sys.argv[1:]:
        return request[0]
    return comment + for_both_precisions(lambda bits: define_polynomial(name, expression, bits))


def main() -> None:
    (FOLDER / "constants.h").write_text(
        "/* The output of libtensor/tools/fit_coefficients.py. */\n#pragma once\n\n"
        f"/* clang-format off */\n{for_both_precisions(define_constants)}/* clang-format on */\n"
    )
    for header in sorted(FOLDER.glob("*.h")):
        header.write_text(REQUEST.sub(answer, header.read_text()))


if __name__ == "__main__":
    main()
