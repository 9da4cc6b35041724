"""Derive the constants and polynomials of the math kernels, and write math/coefficients.h.

Run it with mpmath installed. Each polynomial is a weighted minimax fit, found by Remez's exchange
on a grid. Its coefficients are rounded one at a time, lowest first, and the rest are fitted again
after each, so that they make up for the rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 60
HEADER = Path(__file__).parents[1] / "src/kernels/math/coefficients.h"
GRID_POINTS = 600
SINH_END, TANH_END, ERF_END = mpf("1.25"), mpf("0.625"), mpf(1)

Function = Callable[[mpf], mpf]
Points = list[tuple[mpf, mpf, mpf]]  # x, y, weight


@dataclass(frozen=True)
class Series:
    """P is fitted to `target`; an error e in it is a relative error of e * weight in the result."""

    name: str
    formula: str
    low: mpf
    high: mpf
    terms: int
    target: Function
    weight: Function


def odd(name: str, function: Function, end: mpf, terms: int) -> Series:
    """The series of f(x) = x + x^3 P(x^2) on [0, end]."""
    return Series(
        name, "x + x^3 P(x^2)", mpf(0), end**2, terms,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )  # fmt: skip


def all_series(single: bool) -> list[Series]:
    def terms(for_single: int, for_double: int) -> int:
        return for_single if single else for_double

    def atanh_ratio(z: mpf) -> mpf:
        return 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)

    def erf_ratio(z: mpf) -> mpf:
        return mp.erf(mp.sqrt(z)) / mp.sqrt(z)

    def erfc_factor(t: mpf) -> mpf:
        a = centre * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a * a) * (a + centre)

    # The ranges are a little wider than the reductions promise, because those round.
    exp_end, trig_end = mp.ln2 / 2 * 1.002, mp.pi / 4 * (1.02 if single else 1.001)
    log_end = (3 - mp.sqrt(8)) ** 2 * 1.001
    centre, erfc_end = erfc_range(single)
    return [
        Series("EXP", "1 + x + x^2 P(x)", -exp_end, exp_end, terms(5, 10),
               lambda x: (mp.expm1(x) - x) / x**2, lambda x: x**2 / mp.exp(x)),
        odd("SINH", mp.sinh, SINH_END, terms(4, 7)),
        odd("TANH", mp.tanh, TANH_END, terms(5, 11)),
        Series("LOG", "2 atanh(s) = 2s + s^3 P(s^2)", mpf(0), log_end, terms(3, 7),
               lambda z: (atanh_ratio(z) - 2) / z, lambda z: z / 2),
        Series("POW", "2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2)", mpf(0), log_end, terms(3, 7),
               lambda z: (atanh_ratio(z) - 2 - 2 * z / 3) / z**2, lambda z: z**2 / 2),
        odd("SIN", mp.sin, trig_end, terms(3, 6)),
        Series("COS", "1 - x^2/2 + x^4 P(x^2)", mpf(0), trig_end**2, terms(3, 6),
               lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
               lambda z: z**2 / mp.cos(mp.sqrt(z))),
        odd("TAN", mp.tan, trig_end, terms(7, 14)),
        odd("ASIN", mp.asin, mpf("0.5"), terms(5, 12)),
        odd("ATAN", mp.atan, mpf("0.5"), terms(5, 12)),
        Series("ERF", "x + x P(x^2)", mpf(0), ERF_END**2, terms(7, 12),
               lambda z: erf_ratio(z) - 1, lambda z: 1 / erf_ratio(z)),
        Series("ERFC", "exp(-a^2) P((a - K) / (a + K)) / (a + K)", mpf(-1),
               (erfc_end - centre) / (erfc_end + centre), terms(10, 23),
               erfc_factor, lambda t: 1 / erfc_factor(t)),
    ]  # fmt: skip


def erfc_range(single: bool) -> tuple[mpf, mpf]:
    """K, and a point past which erfc underflows."""
    return (mpf(2), mpf(11)) if single else (mpf(4), mpf(28))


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


def fit(series: Series, bits: int) -> tuple[list[mpf], mpf]:
    """The rounded coefficients, and their worst relative error."""
    middle, radius = (series.high + series.low) / 2, (series.high - series.low) / 2
    grid = [middle - radius * mp.cospi((i + mpf("0.5")) / GRID_POINTS) for i in range(GRID_POINTS)]
    points = [(x, series.target(x), series.weight(x)) for x in grid]
    coefficients, rest = [], remez(points, series.terms)
    while rest:
        lowest = rounded(rest.pop(0), bits)
        coefficients.append(lowest)
        points = [(x, (y - lowest) / x, abs(weight * x)) for x, y, weight in points]
        # The division puts a pole at zero, so the exchange can fail; the old fit then stands.
        refitted = remez(points, len(rest)) if rest else []
        if worst_error(points, refitted) < worst_error(points, rest):
            rest = refitted
    return coefficients, worst_error(points, [])


def constants(single: bool, bits: int) -> dict[str, mpf]:
    def split(name: str, value: mpf, high_bits: int = bits, direction: str = "n") -> dict[str, mpf]:
        high = rounded(value, high_bits, direction)
        return {f"{name}_HI": high, f"{name}_LO": rounded(value - high, bits)}

    short = bits - (9 if single else 12)  # leaves room for a product with any exponent
    half_pi = split("HALF_PI", mp.pi / 2)
    centre, erfc_end = erfc_range(single)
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
        "SINH_SERIES_END": SINH_END,
        "TANH_SERIES_END": TANH_END,
        "ERF_SERIES_END": ERF_END,
        "ERFC_SERIES_END": erfc_end,
        "ERFC_CENTRE": centre,
    }


def definitions(single: bool) -> list[str]:
    bits = 24 if single else 53

    def literal(value: mpf) -> str:
        digits, exponent = float(rounded(value, bits)).hex().split("p")
        return f"{digits.rstrip('0')}p{exponent}{'f' if single else ''}"

    lines = [f"#define {name} ({literal(v)})" for name, v in constants(single, bits).items()]
    for series in all_series(single):
        coefficients, error = fit(series, bits)
        lines += ["", f"/* {series.formula}; relative error 2^{float(mp.log(error, 2)):.1f} */"]
        lines.append(f"#define {series.name}_SERIES \\")
        rows = [coefficients[start : start + 3] for start in range(0, len(coefficients), 3)]
        lines.append(", \\\n".join("    " + ", ".join(map(literal, row)) for row in rows))
    return lines


def main() -> None:
    lines = [
        "/* The output of libtensor/tools/fit_coefficients.py. Lowest coefficients come first. */",
        "#pragma once\n\n/* clang-format off */\n#if REAL_BITS == 32",
        *definitions(single=True),
        "#else",
        *definitions(single=False),
        "#endif\n/* clang-format on */\n",
    ]
    HEADER.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
