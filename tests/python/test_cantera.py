"""Model.from_cantera against Cantera's own rates and reactors."""

from typing import Any

import numpy as np
import pytest
import stria

ct = pytest.importorskip("cantera")

# The numbers are made up, and only chosen so that no term is negligible.
SPECIES = """
phases:
- {name: gas, thermo: ideal-gas, species: all, kinetics: gas, state: {T: 1100, P: 2 atm}}
species:
- name: A(S)
  composition: {H: 1}
  thermo: {model: constant-cp, T0: 300, h0: 4e7, s0: 1e5, cp0: 2.1e4}
- name: A_S
  composition: {H: 2}
  thermo:
    model: Shomate
    temperature-ranges: [200, 1000, 6000]
    data: [[33, -11, 11, -2.7, -0.15, -10, 172], [18, 12, -2.8, 0.27, 2, -1.1, 156]]
- name: "c-B,#2"
  composition: {H: 3}
  thermo:
    model: NASA9
    temperature-ranges: [200, 1000, 1500, 6000]
    data:
    - [2e4, -380, 6, -8e-3, 1e-5, -9e-9, 2e-12, 700, -10]
    - [5e5, -2200, 6, -6e-4, 1e-7, -2e-11, 1e-15, 1200, -15]
    - [4e5, -2100, 6.1, -5e-4, 1e-7, -2e-11, 1e-15, 1100, -14]
reactions:
"""
LIMITS = "low-P-rate-constant: [3e6, -0.5, 1e6], high-P-rate-constant: [2e3, 0.3, 2e7]"
JOIN = "equation: 2 A(S) (+M) <=> A_S (+M)"
PLAIN = "equation: 'A(S) + A_S <=> c-B,#2'"
REACTIONS = {
    "three-body": "equation: 2 A(S) + M <=> A_S + M, rate-constant: [1e5, -1, 0], "
    "efficiencies: {A_S: 2.5}, default-efficiency: 0.5",
    "named collider": "equation: 2 A(S) + A_S <=> 2 A_S, rate-constant: [1e5, 0, 1e6]",
    "orders": "equation: A_S => 2 A(S), rate-constant: [9, 0, 0], orders: {A_S: 0.7, A(S): -0.5}, "
    "negative-orders: true, nonreactant-orders: true",
    "fractions": "equation: A(S) <=> 0.5 A_S, rate-constant: [-9, 1, 0], negative-A: true",
    "Lindemann": f"{JOIN}, type: falloff, {LIMITS}",
    "Troe": f"{JOIN}, type: falloff, {LIMITS}, Troe: {{A: 0.7, T3: 90, T1: 1700, T2: 5000}}",
    "short Troe": f"{JOIN}, type: falloff, {LIMITS}, Troe: {{A: 1.2, T3: 1e-30, T1: -9e4}}",
    "SRI": f"{JOIN}, type: falloff, {LIMITS}, SRI: {{A: 1.1, B: 700, C: 1200, D: 2, E: -0.2}}",
    "short SRI": f"{JOIN}, type: falloff, {LIMITS}, SRI: {{A: 1.1, B: -70, C: 1200}}",
    "Tsang": f"{JOIN}, type: falloff, {LIMITS}, Tsang: {{A: 0.95, B: -1e-4}}",
    "absent collider": f"equation: '2 A(S) (+c-B,#2) <=> A_S (+c-B,#2)', type: falloff, {LIMITS}, "
    "Troe: {A: 0.7, T3: 90, T1: 1700}",
    "activated": f"{JOIN}, type: chemically-activated, {LIMITS}, Troe: {{A: 0.7, T3: 90, T1: 1e3}}",
    "PLOG": f"{PLAIN}, type: pressure-dependent-Arrhenius, rate-constants: ["
    "{P: 0.1 atm, A: 1e3, b: 1, Ea: 1e7}, {P: 1 atm, A: 4e3, b: 1, Ea: 2e7}, "
    "{P: 1 atm, A: -1e2, b: 0.5, Ea: 3e7}, {P: 10 atm, A: 1e5, b: 0.7, Ea: 0}]",
    "Chebyshev": f"{PLAIN}, type: Chebyshev, temperature-range: [300, 3000], "
    "pressure-range: [0.01 atm, 100 atm], "
    "data: [[5, 0.4, -0.1, 0.02], [1, 0.3, 0.05, -0.01], [-0.2, 0.1, 0.03, 0.01]]",
}


def gas_with(reaction: str) -> Any:
    return ct.Solution(yaml=f"{SPECIES}- {{{reaction}}}")


def assert_same_rates(gas: Any, constant: str) -> None:
    model = stria.Model.from_cantera(gas, constant)
    w = gas.net_production_rates
    energies, capacity = {
        "pressure": (gas.partial_molar_enthalpies, gas.cp_mass),
        "volume": (gas.partial_molar_int_energies, gas.cv_mass),
    }[constant]
    expected = np.r_[-energies @ w / capacity, w * gas.molecular_weights] / gas.density
    np.testing.assert_allclose(model.rates(0, model.initial_states()), expected, rtol=1e-9)


@pytest.mark.parametrize("kind", REACTIONS)
def test_each_type_of_rate_is_canteras(kind: str) -> None:
    gas = gas_with(REACTIONS[kind])
    gas.set_multiplier(1.5)
    for t, p, y in ((700, 3e3, 0.2), (1000, 5e4, 0), (1200, 101325, 0.3), (2500, 4e6, 0.1)):
        gas.TPY = t, p, [0.3, 0.5, y]
        assert_same_rates(gas, "pressure")
        assert_same_rates(gas, "volume")


@pytest.mark.parametrize("mechanism", ["h2o2.yaml", "gri30.yaml", "air.yaml"])
def test_whole_mechanisms_have_canteras_rates(mechanism: str) -> None:
    gas = ct.Solution(mechanism, transport_model=None)
    for t, constant in ((800, "pressure"), (1900, "volume")):
        gas.TPY = t, 3e5, np.random.default_rng(1).uniform(size=gas.n_species)
        assert_same_rates(gas, constant)


@pytest.mark.parametrize(
    ("mechanism", "mixture", "constant", "start"),
    [
        ("h2o2.yaml", "H2:2, O2:1, AR:4", "volume", 980),
        ("gri30.yaml", "CH4:1, O2:2, N2:7.52", "pressure", 1400),
    ],
)
def test_an_ignition_follows_canteras_reactor(
    mechanism: str, mixture: str, constant: str, start: float
) -> None:
    gas = ct.Solution(mechanism, transport_model=None)
    gas.TPX = start, ct.one_atm, mixture
    times = np.geomspace(1e-5, 0.02, 12)
    ours = stria.Ode(stria.Model.from_cantera(gas, constant), device="cpu").advance(0.02, at=times)

    kind = ct.IdealGasReactor if constant == "volume" else ct.IdealGasConstPressureReactor
    network = ct.ReactorNet([kind(gas, clone=False)])
    network.rtol, network.atol = 1e-11, 1e-20
    for t, sample in zip(times, ours.samples, strict=True):
        network.advance(t)
        np.testing.assert_allclose(sample, np.r_[gas.T, gas.Y], rtol=1e-4, atol=1e-9)
    assert start + 1000 < gas.T


def test_names_are_made_safe_and_stay_apart() -> None:
    model = stria.Model.from_cantera(gas_with(REACTIONS["PLOG"]), "volume")
    assert model.states == ("T", "Y_A_S_2", "Y_A_S", "Y_c_B_2")
    assert model.parameters == ("rho",)


def test_what_is_not_supported_is_refused_by_name() -> None:
    rate = "type: Blowers-Masel, rate-constant: {A: 1, b: 0, Ea0: 1e7, w: 1e9}"
    with pytest.raises(NotImplementedError, match=r"reaction 0, .*<=>.* 'Blowers-Masel'"):
        stria.Model.from_cantera(gas_with(f"{PLAIN}, {rate}"))
    gibbs = "piecewise-Gibbs, h0: 0, dimensionless: true, data: {298.15: 1, 400: 2}"
    text = SPECIES.replace("constant-cp, T0: 300, h0: 4e7, s0: 1e5, cp0: 2.1e4", gibbs)
    with pytest.raises(NotImplementedError, match=r"A\(S\) .* 'piecewise-Gibbs'"):
        stria.Model.from_cantera(ct.Solution(yaml=f"{text}- {{{REACTIONS['PLOG']}}}"))
    with pytest.raises(NotImplementedError, match="'Redlich-Kwong'"):
        stria.Model.from_cantera(ct.Solution("h2o2.yaml", "ohmech-RK", transport_model=None))
    with pytest.raises(TypeError, match=r"cantera\.Solution"):
        stria.Model.from_cantera("gri30.yaml")
    with pytest.raises(ValueError, match="'pressure' or 'volume'"):
        stria.Model.from_cantera(gas_with(REACTIONS["PLOG"]), "temperature")
