/* The derivatives of lgamma, one number at a time. The CPU and GPUs both compile this text, and
 * `widest` is the widest float that they have.
 *
 * Up to its sign, the nth is n! times the sum of (x + k)^-(n + 1) over k >= 0. The first terms are
 * added one by one, and the rest by the Euler-Maclaurin formula. */

FUNCTION widest whole_power(widest base, int exponent) {
    widest result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

/* What the sum from z on has beyond the integral, as a multiple of its first term. */
FUNCTION widest euler_maclaurin(int n, widest z) {
    /* (2k)! over the Bernoulli number B(2k), for k from 1 */
    const widest divisors[] = {12,
                               -720,
                               30240,
                               -1209600,
                               47900160,
                               -1307674368000.0 / 691,
                               74724249600.0,
                               -10670622842880000.0 / 3617};
    widest sum = 0, term = (n + 1) / z;
    for (int k = 1; k <= 8; k++) {
        sum += term / divisors[k - 1];
        term *= (n + 2 * k) * (n + 2 * k + 1) / (z * z);
    }
    return sum + (widest)0.5;
}

/* The same over z for n = 0, without the divisions. The factors are B(2k) / 2k. */
FUNCTION widest digamma_rest(widest z) {
    const widest factors[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                              1.0 / 132, -691.0 / 32760, 1.0 / 12,  -3617.0 / 8160};
    widest inverse = 1 / z, square = inverse * inverse, sum = 0;
    for (int k = 7; k >= 0; k--) sum = sum * square + factors[k];
    return (sum * inverse + (widest)0.5) * inverse;
}

LARGE_FUNCTION widest polygamma_of_positive(int n, widest x) {
    int far = 10 + n + n / 2, count = x < far ? far - (int)x : 0;
    widest z = x + count;
    if (n == 0) {
        widest sum = digamma_rest(z);
        while (count-- > 0) sum += 1 / (x + count);
        return log(z) - sum;
    }
    widest rest = euler_maclaurin(n, z);
    /* The terms are taken relative to the first, so that nothing overflows before the result. */
    widest sum = count > 0 ? whole_power(x / z, n + 1) * (z / n + rest) : z / n + rest, scale = 1;
    while (count-- > 0) sum += whole_power(x / (x + count), n + 1);
    for (int k = 1; k <= n; k++) scale *= k / x;
    return (n & 1 ? scale : -scale) * (x == INFINITY ? 0 : sum / x);
}

FUNCTION widest polygamma(widest order, widest x) {
    if (!(order >= 0 && order <= 170 && order == floor(order)) || !(x > -INFINITY)) return NAN;
    int n = (int)order;
    if (x > 0) return polygamma_of_positive(n, x);
    if (x == floor(x)) return n & 1 ? INFINITY : x == 0 ? -1 / x : n == 0 ? NAN : -INFINITY;
    /* The terms above zero, and those below it: all of them, less those beyond x. */
    widest above = polygamma_of_positive(n, x - floor(x));
    widest below = polygamma_of_positive(n, ceil(x) - x), beyond = polygamma_of_positive(n, 1 - x);
    return n & 1 ? above + (below - beyond) : (above - below) + beyond;
}
