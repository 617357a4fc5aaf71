"""The text of a model for an adiabatic ideal-gas reactor, from a mechanism that Cantera has read.

Units are Cantera's: kg, m, s, K and kmol. The equations are those of Kee, Coltrin and Glarborg's
*Chemically Reacting Flow*. Cantera itself is never imported.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

R = 8314.46261815324  # J / (kmol K)
TINY = 1e-300
LONGEST_NAME = 100

Term: TypeAlias = tuple[float, str]  # a number times an expression, or alone if that is empty
Polynomials: TypeAlias = Sequence[float]  # the nine coefficients of NASA's form

DEFINITIONS = """\
lnT = log(T)
iT = 1/T
troe(logPr, logF) = broadening(logPr - 0.4 - 0.67*logF, logF)
broadening(x, logF) = exp(log(10)*logF/(1 + (x/(0.75 - 1.27*logF - 0.14*x))^2))
"""


def number(x: float) -> str:
    return repr(float(x))


def total(terms: Iterable[Term]) -> str:
    """The sum of the terms, in brackets."""
    text = ""
    for factor, expression in terms:
        if factor != 0:
            size = [] if abs(factor) == 1 and expression else [number(abs(factor))]
            text += (" - " if factor < 0 else " + ") + "*".join(filter(None, [*size, expression]))
    return f"({text.removeprefix(' +').strip() or 0})"


def piecewise(pieces: Sequence[str], conditions: Sequence[str]) -> str:
    """The first piece whose condition holds, or else the last."""
    return "".join(f"{c} ? {x} : " for c, x in zip(conditions, pieces, strict=False)) + pieces[-1]


def safe_names(species: Sequence[str]) -> dict[str, str]:
    """CH2(S) becomes CH2_S, and H3O+ becomes H3Op. Names that are safe already stay."""
    names = {name: name for name in species if re.fullmatch(r"\w{1,100}", name, re.ASCII)}
    taken = set(names)
    for name in species:
        if name not in names:
            charged = re.sub(r"-$", "m", name.replace("+", "p"))
            stem = re.sub(r"\W+", "_", charged, flags=re.ASCII).strip("_")[:LONGEST_NAME]
            choices = itertools.chain([stem], (f"{stem}_{i}" for i in itertools.count(2)))
            names[name] = next(each for each in choices if each not in taken)
            taken.add(names[name])
    return {name: names[name] for name in species}


def from_shomate(coefficients: Sequence[float]) -> Polynomials:
    """Those are in J/mol and kJ/mol, for the temperature in units of 1000 K."""
    a, b, c, d, e, f, g = (x * 1e3 / R for x in coefficients)
    return [e * 1e6, 0, a, b / 1e3, c / 1e6, d / 1e9, 0, f * 1e3, g - a * math.log(1e3)]


def thermo_ranges(species: Any) -> tuple[list[Polynomials], list[str]]:
    """The polynomials of each range of temperature, and the conditions of all but the last."""
    kind, c = type(species.thermo).__name__, species.thermo.coeffs
    if kind == "NasaPoly2":
        return [[0, 0, *c[8:15]], [0, 0, *c[1:8]]], [f"T <= {number(c[0])}"]
    if kind == "ShomatePoly2":
        data = [from_shomate(each) for each in species.thermo.input_data["data"]]
        return data, [f"T <= {number(c[0])}"][: len(data) - 1]
    if kind == "Nasa9PolyMultiTempRegion":
        ranges = c[1:].reshape(-1, 11)
        return [each[2:] for each in ranges], [f"T < {number(each[0])}" for each in ranges[1:]]
    if kind == "ConstantCp":
        t, h, s, cp = c / (1, R, R, R)
        return [[0, 0, cp, 0, 0, 0, 0, h - cp * t, s - cp * math.log(t)]], []
    model = species.thermo.input_data.get("model", kind)
    raise NotImplementedError(
        f"the species {species.name} has thermodynamic data of the type {model!r}, "
        "not NASA7, NASA9, Shomate or constant-cp"
    )


def thermo_lines(species: Any, name: str) -> list[str]:
    """cp / R, h / RT and g / RT in the standard state."""
    ranges, conditions = thermo_ranges(species)
    powers = ("iT^2", "iT", "", "T", "T^2", "T^3", "T^4")
    forms = {
        "cp": zip((1, 1, 1, 1, 1, 1, 1, 0, 0), (*powers, "", ""), strict=True),
        "h": zip(
            (-1, 1, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 1, 0),
            ("iT^2", "(lnT*iT)", *powers[2:], "iT", ""),
            strict=True,
        ),
        "g": zip(
            (-1 / 2, 1, 1, -1 / 2, -1 / 6, -1 / 12, -1 / 20, 1, -1),
            ("iT^2", "((lnT + 1)*iT)", "(1 - lnT)", *powers[3:], "iT", ""),
            strict=True,
        ),
    }
    lines = []
    for quantity, pairs in forms.items():
        form = list(pairs)
        sums = [total((a * w, x) for a, (w, x) in zip(c, form, strict=True)) for c in ranges]
        lines.append(f"{quantity}_{name} = {piecewise(sums, conditions)}")
    return lines


def arrhenius(rate: Any) -> str:
    exponent = total([(rate.temperature_exponent, "lnT"), (-rate.activation_energy / R, "iT")])
    return f"({number(rate.pre_exponential_factor)}*exp{exponent})"


def blending(rate: Any, log_pr: str) -> str:
    """The factor F of a falloff reaction, given log10 of the reduced pressure."""
    c = [float(x) for x in rate.falloff_coeffs]
    if rate.sub_type == "Lindemann":
        return "1"
    if rate.sub_type == "SRI":
        a, b, c3, d, e = c if len(c) == 5 else (*c, 1, 0)
        base = total([(a, f"exp({-b}*iT)"), (c3 != 0, f"exp(-T/{c3})")])
        return f"{d}*T^{e}*{base}^(1/(1 + {log_pr}^2))"
    if rate.sub_type == "Tsang":
        centre = total(zip(c, ("", "T"), strict=False))
    else:
        a, t3, t1, t2 = c if len(c) == 4 else (*c, 0)
        terms = [(1 - a, f"exp(-T/{t3})"), (a, f"exp(-T/{t1})"), (1, f"exp({-t2}*iT)")]
        centre = total(term for term, t in zip(terms, (t3, t1, t2), strict=True) if t != 0)
    is_positive = rate.sub_type == "Troe" and 0 < c[0] < 1 and max(c[1:3]) > 10
    return f"troe({log_pr}, log10({centre if is_positive else f'max({centre}, {TINY})'}))"


def falloff(reaction: Any, colliders: str) -> str:
    rate, body = reaction.rate, reaction.third_body
    low, high = arrhenius(rate.low_rate), arrhenius(rate.high_rate)
    pr = f"({low}*{colliders}/{high})"
    may_vanish = min([body.default_efficiency, *body.efficiencies.values()]) <= 0
    factor = blending(rate, f"log10({f'max({pr}, {TINY})' if may_vanish else pr})")
    limit = low if rate.chemically_activated else f"{high}*{pr}"
    return f"{limit}/(1 + {pr})*{factor}"


def pressure_table(rate: Any) -> str:
    """PLOG: log k is linear in log P between the given pressures, and constant beyond them."""
    rates: dict[float, list[Term]] = {}
    for pressure, each in sorted(rate.rates, key=lambda pair: pair[0]):
        rates.setdefault(pressure, []).append((1, arrhenius(each)))
    points = [(pressure, total(terms)) for pressure, terms in rates.items()]
    between = [
        f"exp(log{k} + (log{next_k} - log{k})*log(P/{number(p)})/{math.log(next_p / p)})"
        for (p, k), (next_p, next_k) in itertools.pairwise(points)
    ]
    conditions = [f"P < {number(pressure)}" for pressure in rates]
    return f"({piecewise([points[0][1], *between, points[-1][1]], conditions)})"


def chebyshev_polynomials(name: str, x: str, ends: Sequence[float], count: int) -> list[str]:
    """Defines name0, name1, ... at x, which is mapped from between its ends to [-1, 1]."""
    first = f"{total([(2, x), (-ends[0] - ends[1], '')])}/{number(ends[1] - ends[0])}"
    later = [f"{name}{i} = 2*{name}1*{name}{i - 1} - {name}{i - 2}" for i in range(2, count)]
    return [f"{name}0 = 1", f"{name}1 = {first}", *later]


def chebyshev_lines(rate: Any, k: str) -> list[str]:
    data = rate.data
    series = total(
        (1, f"{k}_T{i}*{total((a, f'{k}_P{j}') for j, a in enumerate(row))}")
        for i, row in enumerate(data)
    )
    inverses = [1 / t for t in rate.temperature_range]
    logarithms = [math.log10(p) for p in rate.pressure_range]
    return [
        *chebyshev_polynomials(f"{k}_T", "iT", inverses, len(data)),
        *chebyshev_polynomials(f"{k}_P", "log10(P)", logarithms, len(data[0])),
        f"{k} = exp(log(10)*{series})",
    ]


def rate_constant_lines(reaction: Any, index: int, names: Mapping[str, str]) -> list[str]:
    """Defines kN, with the concentration of any third body in it."""
    rate, body, k = reaction.rate, reaction.third_body, f"k{index}"
    colliders = "1"
    if body is not None:
        usual = body.default_efficiency
        extra = [(x - usual, f"C_{names[s]}") for s, x in body.efficiencies.items() if s in names]
        colliders = total([(usual, "C"), *extra])
    if rate.type == "Arrhenius":
        return [f"{k} = {arrhenius(rate)}*{colliders}"]
    is_falloff = rate.type in ("falloff", "chemically-activated")
    if is_falloff and rate.sub_type in ("Lindemann", "Troe", "SRI", "Tsang"):
        return [f"{k} = {falloff(reaction, colliders)}"]
    factor = colliders if body is not None and body.mass_action else "1"
    if rate.type == "pressure-dependent-Arrhenius":
        return [f"{k} = {pressure_table(rate)}*{factor}"]
    if rate.type == "Chebyshev":
        *lines, last = chebyshev_lines(rate, k)
        return [*lines, f"{last}*{factor}"]
    raise NotImplementedError(
        f"reaction {index}, {reaction.equation}, has a rate of the type "
        f"{rate.sub_type or rate.type!r}, not Arrhenius, three-body, falloff, "
        "chemically activated, PLOG or Chebyshev"
    )


def mass_action(orders: Mapping[str, float], names: Mapping[str, str]) -> str:
    def power(c: str, order: float) -> str:
        if order >= 0 and order == int(order):
            return c if order == 1 else f"{c}^{int(order)}"
        return f"({c} > 0 ? {c}^{number(order)} : 0)"

    return "*".join(power(f"C_{names[name]}", order) for name, order in orders.items()) or "1"


def net_coefficients(reaction: Any) -> dict[str, float]:
    made, used = reaction.products, reaction.reactants
    return {name: made.get(name, 0) - used.get(name, 0) for name in used | made}


def progress_line(reaction: Any, index: int, names: Mapping[str, str], multiplier: float) -> str:
    """Defines qN. The reverse rate constant is k / Kc, and C0 is the standard concentration."""
    net = net_coefficients(reaction)
    law = mass_action(reaction.reactants | reaction.orders, names)
    if reaction.reversible:
        gibbs = total((x, f"g_{names[name]}") for name, x in net.items())
        standard = f"C0^{number(-sum(net.values()))}*" if sum(net.values()) else ""
        law = f"({law} - exp{gibbs}*{standard}{mass_action(reaction.products, names)})"
    equation = re.sub(r"[^ -~]", "?", reaction.equation)
    return f"q{index} = {total([(multiplier, f'k{index}')])}*{law}  # {equation}"


def reactor_lines(solution: Any, names: Mapping[str, str], constant: str) -> list[str]:
    """The states and their rates. At constant volume, energies replace enthalpies."""
    weights = dict(zip(names.values(), solution.molecular_weights, strict=True))
    moles = total((1 / w, f"Y_{s}") for s, w in weights.items())
    if constant == "pressure":
        lines = [f"param P = {number(solution.P)}", f"C = P/({R}*T)", f"rho = C/{moles}"]
    else:
        lines = [f"param rho = {number(solution.density)}", f"C = rho*{moles}", f"P = C*{R}*T"]
    lines += [f"C0 = {number(solution.reference_pressure)}/({R}*T)"]
    lines += [f"state T = {number(solution.T)}"]
    for (s, w), y in zip(weights.items(), solution.Y, strict=True):
        lines += [f"state Y_{s} = {number(y)}; C_{s} = rho*({number(1 / w)}*Y_{s})"]
        lines += [f"Y_{s}' = {number(w)}*w_{s}*(1/rho)"]
    less = "" if constant == "pressure" else " - 1"
    heat = total((1, f"(h_{s}{less})*w_{s}") for s in weights)
    capacity = total((1, f"(cp_{s}{less})*C_{s}") for s in weights)
    return [*lines, f"T' = -T*{heat}/{capacity}"]


def reactor_text(solution: Any, constant: str) -> str:
    if constant not in ("pressure", "volume"):
        raise ValueError(f"constant is {constant!r}, not 'pressure' or 'volume'")
    if not hasattr(solution, "thermo_model") or not hasattr(solution, "reactions"):
        raise TypeError(
            f"solution is a {type(solution).__name__}: make one with cantera.Solution(path)"
        )
    if solution.thermo_model != "ideal-gas":
        raise NotImplementedError(
            f"the phase has the thermodynamic model {solution.thermo_model!r}, not 'ideal-gas'"
        )

    names = safe_names(solution.species_names)
    lines = reactor_lines(solution, names, constant)
    production: dict[str, list[Term]] = {name: [] for name in names}
    for species in solution.species():
        lines += thermo_lines(species, names[species.name])
    for index, reaction in enumerate(solution.reactions()):
        lines += rate_constant_lines(reaction, index, names)
        lines += [progress_line(reaction, index, names, solution.multiplier(index))]
        for name, coefficient in net_coefficients(reaction).items():
            production[name].append((coefficient, f"q{index}"))
    lines += [f"w_{names[name]} = {total(terms)}" for name, terms in production.items()]
    return DEFINITIONS + "\n".join(lines) + "\n"
