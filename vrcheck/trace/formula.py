"""A graph as a person would write it: one entry, in index notation, as text and as LaTeX."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from vrcheck.trace.graph import REDUCTIONS, Axes, Node, walk

# How tightly a piece binds. An OPEN one ends in a Σ or a max, which would swallow a later factor.
LOGIC, RELATION, SUM, OPEN, PRODUCT, POWER, ATOM = range(7)

REPEATED, LONG = 12, 80  # a part gets a name of its own past this many operations
MOST_NAMES = 8

LETTERS = "alpha beta gamma delta epsilon eta theta iota kappa mu nu xi rho sigma tau phi psi omega"
GREEK = {"lam": "lambda", "eps": "epsilon"} | {name: name for name in LETTERS.split()}

# op: text, LaTeX, how it binds, and how tightly each operand must
FORMS: dict[str, tuple[str, str, int, tuple[int, ...]]] = {
    "add": ("{} + {}", "{} + {}", SUM, (SUM, OPEN)),
    "subtract": ("{} − {}", "{} - {}", SUM, (SUM, OPEN)),
    "negative": ("−{}", "-{}", SUM, (OPEN,)),
    "absolute": ("|{}|", r"\left|{}\right|", ATOM, (LOGIC,)),
    "less": ("{} < {}", "{} < {}", RELATION, (SUM, SUM)),
    "remainder": ("({} mod {})", r"\left({} \bmod {}\right)", ATOM, (ATOM, ATOM)),
    "less_equal": ("{} ≤ {}", r"{} \le {}", RELATION, (SUM, SUM)),
    "equal": ("{} = {}", "{} = {}", RELATION, (SUM, SUM)),
    "logical_and": ("{} and {}", r"{} \land {}", LOGIC, (RELATION, RELATION)),
    "logical_or": ("{} or {}", r"{} \lor {}", LOGIC, (RELATION, RELATION)),
    "logical_not": ("not {}", r"\lnot {}", RELATION, (ATOM,)),
    "indicator": ("[{}]", r"\left[{}\right]", ATOM, (LOGIC,)),
    "where": (
        "({1} if {0}, else {2})",
        r"\left({1} \text{{ if }} {0} \text{{, else }} {2}\right)",
        ATOM,
        (LOGIC, SUM, SUM),
    ),
}
FUNCTIONS = {"maximum": "max", "minimum": "min"}
OPERATORS = {"sum": ("Σ", r"\sum"), "max": ("max", r"\max"), "min": ("min", r"\min")}


@dataclass(frozen=True)
class Piece:
    text: str
    latex: str
    binds: int = ATOM

    def within(self, binds: int) -> Piece:
        if self.binds >= binds:
            return self
        tall = r"\frac" in self.latex  # plain brackets let a long line break
        return Piece(f"({self.text})", rf"\left({self.latex}\right)" if tall else f"({self.latex})")


Entry = Sequence[Piece | None]  # an index for each axis, but none for an axis of length 1


def text(node: Node) -> str:
    """Such as r(s,a) + γ·Σ_s′ P(s,a,s′)·max_a′ q(s′,a′)."""
    return _Printer(node).formula().text


def latex(node: Node) -> str:
    return _Printer(node).formula().latex


class _Printer:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.names: dict[Node, Piece] = {}
        nodes = walk([root])
        inputs = {node.value for node in nodes if node.op == "input"}
        self.letters = {"S": "x", "A": "u"} if inputs & {"s", "a"} else {"S": "s", "A": "a"}
        uses = Counter(arg for node in nodes for arg in node.args)
        sizes: dict[Node, int] = {}
        for node in nodes[:-1]:
            sizes[node] = 1 + sum(sizes[arg] for arg in node.args)
            if sizes[node] > (REPEATED if uses[node] > 1 else LONG):
                count = len(self.names) + 1
                self.names[node], sizes[node] = Piece(f"t{count}", f"t_{{{count}}}"), 1

    def formula(self) -> Piece:
        parts = [self._spelled(self.root, *self._fresh(self.root.axes))]
        for node in list(self.names)[::-1][:MOST_NAMES]:
            at, scope = self._fresh(node.axes)
            sides = _entry(self.names[node], at), self._spelled(node, at, scope)
            parts.append(_joined(sides, " = ", " = "))
        if len(self.names) > MOST_NAMES:
            parts.append(Piece("…", r"\ldots"))
        return _joined(parts, ", where ", r", \quad \text{where } ")

    def _piece(self, node: Node, at: Entry, scope: Sequence[str]) -> Piece:
        """`scope` has the sorts of the indices in use. The node's axes are the last of `at`."""
        mine = at[len(at) - len(node.axes) :]
        at = [None if axis == 1 else index for axis, index in zip(node.axes, mine, strict=True)]
        return (
            _entry(self.names[node], at) if node in self.names else self._spelled(node, at, scope)
        )

    def _spelled(self, node: Node, at: Entry, scope: Sequence[str]) -> Piece:
        op, args = node.op, node.args
        match op:
            case "input" | "kernel" | "draw":
                return _entry(_name(node.value), at)
            case "const":
                return _number(node.value)
            case "size":
                return Piece(node.value, node.value)
            case "arange":
                return at[0] or _number(0)
            case "end":
                return (
                    Piece(f"{node.dtype} − 1", f"{node.dtype} - 1", SUM)
                    if node.value
                    else _number(0)
                )
            case "view":
                moved = {source: at[axis] for axis, source in enumerate(node.value)}
                return self._piece(args[0], [moved.get(i) for i in range(len(args[0].axes))], scope)
            case "take":
                return self._piece(args[0], [self._piece(x, at, scope) for x in args[1:]], scope)
            case "expect":
                body = self._piece(args[0], at, scope)
                return Piece(f"E[{body.text}]", rf"\mathrm{{E}}\left[{body.latex}\right]")
            case "divide" if _is_mean(node):
                return self._reduction("mean", args[0], at, scope)
            case _ if op in REDUCTIONS:
                return self._reduction(op, node, at, scope)
        operands = [self._piece(arg, at, scope) for arg in args]
        if op == "cast":
            return _pointwise("indicator", operands) if args[0].dtype == "bool" else operands[0]
        return _pointwise(op, operands)

    def _reduction(self, op: str, node: Node, at: Entry, scope: Sequence[str]) -> Piece:
        [x], axis = node.args, node.value
        sort = str(x.axes[axis])
        index = self._index(sort, scope)
        at, scope = [*at[:axis], index, *at[axis:]], [*scope, sort]
        factors = self._factors(x) if op == "sum" else [x]
        outside = [y for y in factors if not y.axes]  # as in γ·Σ P·v for (γ·P) @ v
        body = _product([self._piece(y, at, scope) for y in factors if y.axes]).within(OPEN)
        word, command = OPERATORS.get(op, (op, rf"\operatorname{{{op}}}"))
        whole = Piece(
            f"{word}_{index.text} {body.text}", f"{command}_{{{index.latex}}} {body.latex}", OPEN
        )
        return _product([*(self._piece(y, [], scope) for y in outside), whole])

    def _index(self, sort: str, scope: Sequence[str]) -> Piece:
        primes = scope.count(sort)
        return Piece(self.letters[sort] + "′" * primes, self.letters[sort] + "'" * primes)

    def _fresh(self, axes: Axes) -> tuple[Entry, list[str]]:
        at: list[Piece | None] = []
        scope: list[str] = []
        for axis in axes:
            at.append(self._index(axis, scope) if isinstance(axis, str) else None)
            scope += [axis] if isinstance(axis, str) else []
        return at, scope

    def _factors(self, x: Node) -> list[Node]:
        if x.op != "multiply" or x in self.names:
            return [x]
        return [factor for arg in x.args for factor in self._factors(arg)]


def _is_mean(node: Node) -> bool:
    total, count = node.args
    return (
        total.op == "sum" and count.op == "size" and total.args[0].axes[total.value] == count.value
    )


def _pointwise(op: str, operands: Sequence[Piece]) -> Piece:
    x, y = operands[0], operands[-1]
    match op:
        case "multiply":
            return _product(operands)
        case "divide":
            line = f"{x.within(PRODUCT).text}/{y.within(POWER).text}"
            return Piece(line, rf"\frac{{{x.latex}}}{{{y.latex}}}", PRODUCT)
        case "power":
            base = x.within(ATOM)
            return Piece(f"{base.text}^{y.within(ATOM).text}", f"{base.latex}^{{{y.latex}}}", POWER)
        case "sqrt":
            return Piece(f"√({x.text})", rf"\sqrt{{{x.latex}}}", POWER)
        case _ if op in FORMS:
            line, formula, binds, needs = FORMS[op]
            tight = [each.within(need) for each, need in zip(operands, needs, strict=True)]
            texts, latexes = [each.text for each in tight], [each.latex for each in tight]
            return Piece(line.format(*texts), formula.format(*latexes), binds)
    name, inner = FUNCTIONS.get(op, op), _joined(operands, ", ", ", ")
    return Piece(f"{name}({inner.text})", rf"\operatorname{{{name}}}\left({inner.latex}\right)")


def _product(factors: Sequence[Piece]) -> Piece:
    if len(factors) == 1:
        return factors[0]
    tight = [*(factor.within(PRODUCT) for factor in factors[:-1]), factors[-1].within(OPEN)]
    formula = tight[0].latex
    for factor in tight[1:]:  # 2·3 is not 23, and 2·½ is not 2½
        numeric = factor.latex[0].isdigit() or factor.latex.startswith(r"\frac")
        formula += (r" \cdot " if numeric else r" \, ") + factor.latex
    return Piece("·".join(x.text for x in tight), formula, min(PRODUCT, tight[-1].binds))


def _joined(pieces: Sequence[Piece], between: str, in_latex: str) -> Piece:
    return Piece(between.join(x.text for x in pieces), in_latex.join(x.latex for x in pieces))


def _entry(table: Piece, at: Entry) -> Piece:
    if not any(at):
        return table
    indices = _joined([index for index in at if index], ",", ",")
    return Piece(f"{table.text}({indices.text})", f"{table.latex}({indices.latex})")


def _name(name: str) -> Piece:
    name = "next_state" if name == "draw0" else name  # as a subject knows it
    if name in GREEK:
        letter = GREEK[name].replace("lambda", "lamda")  # Unicode's spelling
        return Piece(unicodedata.lookup(f"GREEK SMALL LETTER {letter}"), f"{{\\{GREEK[name]}}}")
    escaped = name.replace("_", r"\_")
    return Piece(name, name if len(name) == 1 else rf"\mathrm{{{escaped}}}")


def _number(value: Fraction | int) -> Piece:
    if value < 0:
        return _pointwise("negative", [_number(-value)])
    decimal = Decimal(value.numerator) / value.denominator
    if decimal != value:
        return _pointwise("divide", [Piece(str(x), str(x)) for x in value.as_integer_ratio()])
    digits = f"{decimal:f}" if abs(decimal.adjusted()) < 7 else f"{decimal.normalize():e}"
    mantissa, _, exponent = digits.partition("e")
    if not exponent:
        return Piece(digits, digits)
    return Piece(digits, rf"{mantissa} \cdot 10^{{{int(exponent)}}}", PRODUCT)
