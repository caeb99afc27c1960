"""Scalar inequalities of the kind that derivations need: name -> (goal, assumptions, options)."""

from sympy import (
    Abs,
    And,
    E,
    Eq,
    Function,
    Implies,
    Max,
    Min,
    Piecewise,
    Product,
    Rational,
    Sum,
    ceiling,
    exp,
    floor,
    log,
    sqrt,
    symbols,
)

a, b, c, h, s, t, K, L, N, eps = symbols("a b c h s t K L N eps", positive=True)
x, y, z, g, w, q = symbols("x y z g w q", real=True)
u, v = symbols("u v", nonnegative=True)
j, k, m = symbols("j k m", integer=True, positive=True)
f = Function("f")
half = Rational(1, 2)
discount = [g >= 0, g < 1]


def lam(n, rate=h):
    return 1 / (1 + rate * n)


TRUE = {
    "step size": ((1 - lam(k, 1 - g)) * lam(k - 1, 1 - g) <= lam(k, 1 - g), discount),
    "telescoping": (Eq(1 - h * lam(k), lam(k) / lam(k - 1)), [h <= 1]),
    "weights": ((1 - lam(k)) ** 2 * q + lam(k) ** 2 <= lam(k), [h <= 1, q <= lam(k - 1)]),
    "sharper weights": (
        (1 - lam(k)) ** 2 * q + lam(k) ** 2 <= 1 / (h * (2 - h) * (k + 1)),
        [h <= 1, q <= 1 / (h * (2 - h) * k)],
    ),
    "root step": (sqrt(lam(k)) <= 2 * (sqrt(1 + h * k) - sqrt(1 + h * (k - 1))) / h, [h <= 1]),
    "sum of roots": (2 * sqrt(k) + 1 / sqrt(k + 1) <= 2 * sqrt(k + 1), []),
    "last step size": (lam(K) <= h**2 / (2 * c), [h <= 1, L >= 2, c * L / h**3 <= K]),
    "lemma 2": (
        lam(K) * b + (1 - h) * b * sqrt(2 * (2 - h) * L / (h**3 * K)) <= 2 * b / 8,
        [h <= 1, L >= 2, 64 * L / h**3 <= K],
    ),
    "lemma 1": (s**2 * x / 3 <= h * s * x, [s <= 3 * h, x >= 0]),
    "batch": (sqrt(2 * L / N) <= 3 * h, [2 * L / (9 * h**2) <= N]),
    "epoch": (sqrt(2 * L / N) / h <= Rational(1, 3) / 2**m, [18 * 4**m * L / h**2 <= N]),
    "constants": (2 / sqrt(c) + 3 * sqrt(2 / b) / 4 <= half, [c >= 64, b >= 18]),
    "halving": (1 / 2**m <= half, []),
    "total variance": (
        2 * x * y - (1 - g) * y**2 - x**2 <= g * x**2 / (1 - g),
        discount,
    ),
    "lemma 4": (
        (2 * t + 7 * t**2 / 3 + t**3 / 3) / (1 - t) <= Rational(1, 5),
        [t <= Rational(1, 12)],
    ),
    "ln 2": (And(130 / log(2) < 188, log(2) < Rational(6932, 10000)), []),
    "e": (And(Rational(2719, 1000) > E, exp(32) > 7 * 10**13), []),
    "log bound": (L + log(2) <= 4 * L / 3, [log(8) <= L]),
    "log above 2": (log(8 * a * b / t) > 2, [a >= 1, b >= 1, t < 1]),
    "log lemma": (a * log(b * K) <= K, [2 * a * log(2 * a * b) <= K]),
    "log over x": (log(E * b) / b <= log(E * a) / a, [a >= 1, b >= a]),
    "log step": (h * lam(k) <= log(1 + h * k) - log(1 + h * (k - 1)), [h <= 1]),
    "log of product": (Eq(log(x * y), log(x) + log(y)), [x > 0, y > 0]),
    "exp tangent": (1 - x <= exp(-x), []),
    "tail": (2 * a * exp(-t) <= eps, [t >= log(2 * a / eps)]),
    "iterations": ((1 - h) ** k * a <= eps, [h < 1, k >= log(a / eps) / h]),
    "epochs": (b / 2 ** ceiling(log(b / eps) / log(2)) <= eps, []),
    "few epochs": (4 ** ceiling(log(b / eps) / log(2)) < 4 * (b / eps) ** 2, []),
    "ceiling": (ceiling(64 * L / h**3) <= 65 * L / h**3, [h <= 1, L >= 2]),
    "ceiling of a positive": (ceiling(a) >= 1, []),
    "floor": (floor(x) >= 2, [x >= Rational(5, 2)]),
    "power": ((1 - k**-w) * (k - 1) ** -w <= k**-w, [k >= 2, w >= 0, w <= 1]),
    "four fifths": ((k + 1) ** Rational(4, 5) <= k ** Rational(4, 5) + 1, []),
    "subadditive root": (sqrt(u + v) <= sqrt(u) + sqrt(v), []),
    "means": (2 * sqrt(u * v) <= u + v, []),
    "weighted means": (sqrt(2 * u * t) <= u / (2 * a) + a * t, []),
    "self-bounding": (u <= a**2 + 2 * b, [u <= a * sqrt(u) + b]),
    "under a root": (u <= y**2, [sqrt(u) <= y]),
    "triangle": (Abs(x + y) <= Abs(x) + Abs(y), []),
    "clipping": (Abs(Min(Max(x, 0), 1) - Min(Max(y, 0), 1)) <= Abs(x - y), []),
    "max": (1 / Max(k - 1, 1) <= 2 / k, []),
    "pieces": (Piecewise((x, x > 0), (0, True)) >= x, []),
    "equations": (Eq(z * (1 + h * k), x), [Eq(y, lam(k)), Eq(z, x * y)]),
    "cancellation": (
        x <= y,
        [z * (1 - y) <= y, Eq(x, y**2 + z * (1 - y) ** 2), x >= 0, y > 0, y <= 1, z >= 0],
    ),
    "chain": (x <= 3 * w, [x <= y + z, y <= 2 * z, z <= w]),
    "interval": (x**3 - x + half > 0, [x >= 0, x <= 1]),
    "implication": (Implies(x > 1, x**2 > x), []),
    "cases": (x**2 >= 1, [(x >= 1) | (x <= -1)]),
    "induction": (
        f(k) <= lam(k),
        [h <= 1, f(1) <= lam(1), Eq(f(k + 1), (1 - h * lam(k + 1)) * f(k))],
        {"induction": (k, 1)},
    ),
    "series": (Sum(1 / sqrt(j), (j, 1, k)) <= 2 * sqrt(k), [], {"induction": (k, 1)}),
    "harmonic": (Sum(1 / j, (j, 1, k)) <= 1 + log(k), [], {"induction": (k, 1)}),
    "geometric": (Sum(4**j, (j, 1, k)) <= Rational(4, 3) * (4**k - 1), [], {"induction": (k, 1)}),
    "product": (Eq(Product(1 - h * lam(j), (j, 1, k)), lam(k)), [h <= 1], {"induction": (k, 1)}),
    "hinted": (
        x**2 + y**2 + z**2 + w**2 >= x * y + y * z + z * w + w * x,
        [],
        {"hints": [(x - y) ** 2 + (y - z) ** 2 >= 0]},
    ),
}

FALSE = {
    "half steps": ((1 - 1 / (2 * k)) / (2 * (k - 1)) <= 1 / (2 * k), [k >= 2]),
    "small constant": (
        Sum(1 / sqrt(j), (j, 1, k)) <= Rational(19, 10) * sqrt(k),
        [],
        {"induction": (k, 1)},
    ),
    "false base": (f(k) <= 0, [Eq(f(k + 1), f(k))], {"induction": (k, 1)}),
    "ln 2": (log(2) < Rational(6931, 10000), []),
    "strict": (x**2 > 0, []),
    "division by zero": (1 / x**2 >= 0, []),
    "root of a negative": (sqrt(x) >= 0, []),
    "log of zero": (log(u) <= u, []),
    "false hint": (x >= 0, [], {"hints": [x >= 1]}),
    "thin": (Abs(x - Rational(123456, 1000)) > 0, []),
    "negative base": (x > 0, [Eq(x**k, 1)]),
    "undefined under a ceiling": (ceiling(1 / x**2) >= 0, []),
    "not whole": (x >= 1, [x > 0]),
}
