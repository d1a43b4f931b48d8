"""The verdict on a user's data."""

import matplotlib.pyplot as plt
import numpy as np
import pandas
import pytest
import sympy

import checks
from numerics import extrapolated, rules, simulate
from theory import Potential, bounds, hebb, ising, nearest_neighbour, storage, worst_student


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def about(value, **columns):
    """Means that meet these values, with errors of 0.2%."""
    return pandas.DataFrame({**columns, "mean": np.atleast_1d(value), "error": 0.002 * np.abs(value)})


def test_a_run_its_table_and_its_file_agree(tmp_path):
    run = simulate(rules.hebb, n=[25, 50, 100], alpha=[1, 2], samples=200)
    run.save(tmp_path / "run.json")
    verdict, fit = checks.compare(hebb.epsilon, run), extrapolated(run.n, run.epsilon)
    assert verdict.passed and verdict.resolution < 0.1
    assert np.allclose([verdict.measured.mean, verdict.measured.error], [fit.mean, fit.error], rtol=1e-9, atol=0)
    assert repr(checks.compare(hebb.epsilon, tmp_path / "run.json")) == repr(verdict)
    pandas.testing.assert_frame_equal(checks.compare(hebb.epsilon, run.to_frame()).to_frame(), verdict.to_frame())
    assert checks.compare(hebb.nu, run).passed
    assert checks.compare(hebb.epsilon, run, column="nu").verdict == "fail"


@pytest.mark.parametrize("n", [(400,), (100, 400), (100, 200, 400)])
@pytest.mark.parametrize("factor", [0.9, 1, 1.1])
def test_data_that_are_a_tenth_off_fail(n, factor, measured, averaged):
    for table in measured(factor, n), averaged(measured(factor, n)):
        verdict = checks.compare(hebb.epsilon, table)
        assert verdict.verdict == ("pass" if factor == 1 else "fail")
        assert f"{verdict.resolution:.1%}" in repr(verdict)
        assert ("finite size is not accounted for" in " ".join(repr(verdict).split())) == (len(n) == 1)


def test_sizes_are_extrapolated(measured):
    table = measured(slope=4, spread=0.003)
    assert checks.compare(hebb.epsilon, table).passed
    assert checks.compare(hebb.epsilon, table[table.n == 400]).verdict == "fail"
    mixed = checks.compare(hebb.epsilon, table[(table.n == 400) | (table.alpha > 1)])
    assert mixed.to_frame().verdict.tolist() == ["fail", "pass", "pass"]


def test_a_gap_of_order_one_over_n_is_no_failure_at_one_size(measured):
    verdict = checks.compare(hebb.epsilon, measured(n=[100], slope=0.2, spread=0.0005))
    assert verdict.verdict == "inconclusive" and "a term in 1/n could explain that" in verdict.reason


def test_true_data_pass_at_any_seed_with_honest_errors(measured):
    verdicts = [checks.compare(hebb.epsilon, measured(seed=seed)) for seed in range(40)]
    assert all(verdicts)
    assert 0.8 < np.std([verdict.to_frame().z for verdict in verdicts]) < 1.2


def test_a_small_common_error_shows_in_the_sum(measured, averaged):
    table = measured(1.02, [10**4], np.linspace(1, 2, 41), spread=0.02)
    verdict = checks.compare(hebb.epsilon, table.assign(seed=table.index))
    assert verdict.verdict == "fail" and verdict.reason.startswith("summed over the points")
    assert "fail" not in set(verdict.to_frame().verdict)
    for unnamed in table, averaged(table):
        assert "no two points share their runs" in checks.compare(hebb.epsilon, unnamed).reason


def test_points_from_the_same_runs_are_not_counted_as_independent(measured):
    table = measured(n=[10**4], alpha=np.linspace(1, 2, 41), spread=0)
    runs = np.random.default_rng(0).normal(size=40)
    table.epsilon += 0.01 * np.tile((runs - runs.mean()) / runs.std() + 2.5 / np.sqrt(40), 41)
    assert checks.compare(hebb.epsilon, table).passed
    shuffled = table.assign(run=[f"run {k % 40}" for k in table.index]).sample(frac=1, random_state=0)
    assert checks.compare(hebb.epsilon, shuffled).passed
    assert checks.compare(hebb.epsilon, shuffled.drop(columns="run")).verdict == "inconclusive"


def test_a_size_with_few_samples_does_not_blunt_the_others(measured):
    for factor, verdict in (1, "pass"), (1.1, "fail"):
        table = pandas.concat([measured(factor, samples=200), measured(factor, [1600], samples=3, seed=1)])
        found = checks.compare(hebb.epsilon, table)
        assert found.verdict == verdict and found.resolution < 0.05


def test_an_unlikely_gap_is_no_pass():
    data = (about(hebb.epsilon(1) + z * 1e-3, alpha=1).assign(error=1e-3) for z in (3.2, 3.4, 4.2))
    assert [checks.compare(hebb.epsilon, x).verdict for x in data] == ["pass", "inconclusive", "fail"]


def test_what_vanishes_slowly_does_not_fail():
    n = np.array([100, 400, 1600])
    for sizes, means, verdict in [
        (n, n**-0.25, "inconclusive"),
        (n[:1], n[:1] ** -0.5, "inconclusive"),
        (n, 0.2 + 0 * n, "fail"),
        (n[2:], [0.2], "fail"),
    ]:
        assert checks.compare(hebb.nu, about(means, n=sizes), alpha=0).verdict == verdict


def test_a_column_that_may_hold_the_size_is_named(measured):
    table = measured(1.1).rename(columns={"n": "width"})
    assert 'These columns are not read: "width".' in repr(checks.compare(hebb.epsilon, table))


def test_each_size_meets_the_curve_at_its_own_load():
    n, p = np.array([50, 100, 150]), np.array([12, 25, 37])
    table = pandas.DataFrame({"n": n, "alpha": 0.25, "p": p, "epsilon": hebb.epsilon(p / n), "error": 1e-6})
    assert checks.compare(hebb.epsilon, table).measured.mean == pytest.approx(hebb.epsilon(0.25), abs=1e-12)
    assert checks.compare(hebb.epsilon, table.drop(columns="p")).passed
    assert checks.compare(hebb.epsilon, table.drop(columns="alpha")).alpha == pytest.approx(sorted(p / n))
    others = table.drop(columns="p"), table.assign(p=0.1), table.assign(p="low")
    assert len({repr(checks.compare(hebb.epsilon, other)) for other in others}) == 1


def test_loads_that_differ_by_rounding_are_one(measured):
    table = measured(alpha=[0.3])
    table.loc[table.n == 200, "alpha"] = 0.1 + 0.2
    assert checks.compare(hebb.epsilon, table).alpha.tolist() == [0.3]
    assert checks.compare(hebb.epsilon, table.astype({"alpha": "float32"})).alpha.tolist() == [0.3]


def test_too_few_samples_are_no_pass(measured):
    assert "too wide" in checks.compare(hebb.epsilon, measured(samples=2)).reason
    assert "zero cannot be trusted" in checks.compare(hebb.epsilon, about(0.3, alpha=1).assign(error=0)).reason


def test_a_frame_as_groupby_leaves_it(measured):
    grouped = measured().groupby(["n", "alpha"]).agg(["mean", "sem"])
    assert checks.compare(hebb.epsilon, grouped).measured.mean == pytest.approx(
        checks.compare(hebb.epsilon, measured()).measured.mean
    )


def test_arguments_come_from_columns_or_keywords():
    m, beta, h = sympy.symbols("m beta h")
    magnet = Potential(-(m**2) / 2 + beta * h * m, maximise={m: (-9, 9)}, control=beta)
    b, field = np.repeat([1, 2, 3], 2), np.tile([-0.5, 1], 3)
    table = about(b * field, **{"β": b, "h": field})
    verdict = checks.compare(magnet.m, table)
    assert verdict.passed and verdict.alpha is None and list(verdict.to_frame())[:2] == ["beta", "h"]
    assert [text.get_text() for text in verdict.plot().get_legend().texts] == ["$h$ = -0.5", "$h$ = 1", "data"]
    assert checks.compare(magnet.m, table[table.h == 1].drop(columns="h"), h=1).passed
    for data, given, cause in [
        (table.drop(columns="h"), {}, "no column holds h"),
        (table, {"h": 1}, 'row 0, column "h": "-0.5" is not the h=1 that was given'),
        (table, {"hh": 1}, "unknown argument hh"),
        (table, {"h": [1, 2]}, "one value of each parameter"),
        (table, {"error": "bar"}, 'no column is named "bar"'),
        ([1, 2], {}, "a path, a pandas DataFrame or a Run"),
    ]:
        with pytest.raises(ValueError, match=cause):
            checks.compare(magnet.m, data, **given)


def test_a_result_at_finite_size_is_not_extrapolated():
    n = np.array([5, 10, 20])
    verdict = checks.compare(nearest_neighbour.epsilon, about(nearest_neighbour.epsilon(n, 4), n=n), p=4)
    assert verdict.passed and len(verdict.expected) == 3 and "size" not in repr(verdict)


def test_a_result_with_no_argument():
    n = np.array([20, 40, 80])
    verdict = checks.compare(ising.annealed.transition.alpha, about(1.448 + 0.3 / n, n=n))
    assert verdict.passed and verdict.plot().figure.axes[1].get_xlabel() == "$1/n$"
    assert "annealed approximation" in repr(checks.compare(ising.annealed.transition.alpha, about(1.245)))
    assert checks.compare(storage.spherical, about(2.0), kappa=0).passed


def test_a_theory_that_is_not_an_equality_gives_no_pass():
    beyond = checks.compare(worst_student.epsilon, about(0.4, alpha=3))
    bound = checks.compare(bounds.hoeffding, about(bounds.hoeffding(10, 0.3)), p=10, mu=0.3)
    assert beyond.verdict == bound.verdict == "inconclusive"
    assert "is a bound" in bound.reason and "the verdict would be: pass" in repr(bound)


def test_a_load_at_which_the_result_has_no_value():
    with pytest.raises(ValueError, match=r"row 1: .* has no value at alpha=3"):
        checks.compare(storage.sphere.overlap, about([0.5, 0.9], alpha=[1, 3]), kappa=0)


def test_the_plot_shows_the_residuals(measured):
    verdict = checks.compare(hebb.epsilon, measured(1.1))
    upper, lower = verdict.plot().figure.axes
    assert upper.get_title("right") == "fail"
    assert np.array_equal(lower.lines[0].get_xydata(), verdict.to_frame()[["alpha", "z"]])
    assert len(verdict.plot(plt.subplots()[1]).figure.axes) == 1


def test_a_long_table_shows_its_worst_points():
    alpha = np.arange(1, 101)
    table = about(hebb.epsilon(alpha) * np.where(alpha == 77, 1.1, 1), alpha=alpha)
    verdict = checks.compare(hebb.epsilon, table)
    assert "at alpha=77" in verdict.reason and len(verdict.to_frame()) == 100
    assert len(repr(verdict).splitlines()) < 60 and "\n     77 " in repr(verdict)
