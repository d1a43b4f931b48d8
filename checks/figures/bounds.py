"""What a line can separate, and the bounds beside what they bound (Van den Broeck 1994, section 4)."""

import itertools

import numpy as np

import numerics.bounds as measured
from numerics.core import Estimate, stacked
from theory import bounds, hebb, spherical, worst_student

from . import COLOURS, SHADE, Figure, Lab, beyond_validity, diagram, drawing, line, points


@drawing("lecture-6", size=(7, 3.2))
def labellings(fig: Figure, lab: Lab) -> None:
    """A line gives all 8 labellings of three points, but only 14 of the 16 of four. The shaded two are impossible."""
    ax = fig.subplots()
    diagram(ax, (-0.5, 7.5), (-2.8, 0.75))
    triangle, square = [[-0.24, -0.2], [0.24, -0.2], [0, 0.22]], [[-0.2, -0.2], [0.2, -0.2], [0.2, 0.2], [-0.2, 0.2]]
    for corners, top in ((np.array(triangle), 0), (np.array(square), -1.3)):
        possible = measured.dichotomies(corners, threshold=True).tolist()
        ax.text(-0.45, top + 0.52, f"{len(corners)} points: {len(possible)} of {2 ** len(corners)}")
        for i, labels in enumerate(itertools.product((-1, 1), repeat=len(corners))):
            centre, fits = np.array([i % 8, top - i // 8]), list(labels) in possible
            frame = centre + 0.45 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
            ax.fill(*frame.T, facecolor="white" if fits else SHADE, edgecolor="0.6", linewidth=0.6, linestyle="-")
            for side, face in ((1, "black"), (-1, "white")):
                ax.plot(*(centre + corners[np.array(labels) == side]).T, "ko", markerfacecolor=face, markersize=6)
            if fits:
                ax.plot(*(centre + _divider(corners, np.array(labels))).T, "-", color=COLOURS[0])


def _divider(corners: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The ends of a line that keeps its distance from both classes."""
    if abs(labels.sum()) == len(labels):
        return np.array([[-0.4, 0.35], [0.4, 0.35]])
    angles = np.radians(np.arange(360))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    low, high = (normals @ corners[labels < 0].T).max(axis=1), (normals @ corners[labels > 0].T).min(axis=1)
    best = np.argmax(high - low)
    offset, (x, y) = (low[best] + high[best]) / 2, normals[best]
    return offset * normals[best] + np.sqrt(0.43**2 - offset**2) * np.array([[-y, x], [y, -x]])


@drawing("bounds-tails", size=(6.3, 4.0))
def tails(fig: Figure, lab: Lab) -> None:
    r"""The chance of a gap above $\mu$ on $p = 100$ questions. Points count 10000 sets of questions.

    DKW is the bound of Dvoretzky, Kiefer and Wolfowitz on the worst threshold classifier.
    """
    ax, mus, marked = fig.subplots(), np.arange(1, 126) / 500, np.array([0.045, 0.075, 0.105, 0.135])
    line(ax, mus, bounds.dkw(100, mus, 58), r"$58\,\exp(-2p\mu^2)$: DKW, as printed", style=2)
    line(ax, mus, bounds.dkw(100, mus), r"$2\,\exp(-2p\mu^2)$: Hoeffding, sharp DKW", style=3)
    kinds = [
        ("worst threshold", bounds.ks_tail, measured.threshold_gap, "default"),
        ("one student", bounds.binomial_tail, measured.deviation, "steps-post"),
    ]
    for style, (name, tail, gaps, joins) in enumerate(kinds):
        line(ax, mus, tail(100, mus), f"{name}, exact", style, drawstyle=joins)
        counted = Estimate.of(gaps(100, **lab.options(10000)).samples > marked[:, None])
        points(ax, marked, counted, f"{name}, simulated", style)
    ax.set(xlabel=r"gap $\mu$", ylabel="probability", yscale="log", xlim=(0, 0.25), ylim=(1e-6, 100))
    ax.legend(loc="lower left")


@drawing("bounds-curves", size=(7, 3.4))
def thresholds(fig: Figure, lab: Lab) -> None:
    """The two thresholds beside real learning curves. Gaps at $n = 10$ come from a search, so are lower bounds."""
    gaps, errors = fig.subplots(1, 2, sharey=True)
    loads, marked = np.geomspace(0.5, 1000, 45), [2, 8, 32, 128]
    line(gaps, loads, bounds.vc_threshold(loads), "VC threshold", style=3)
    line(gaps, loads, hebb.epsilon(loads), r"Hebb $\varepsilon$", style=0)
    line(gaps, loads, hebb.epsilon(loads) - hebb.nu(loads), r"Hebb $\varepsilon - \nu$", style=2)
    for style, n in ((1, 10), (4, 2)):
        found = [measured.worst_gap(n, load, **lab.options(12)) for load in marked]
        points(gaps, marked, stacked(found), f"worst gap, $n = {n}$", style)
    line(errors, loads, bounds.version_space_threshold(loads), "version-space threshold", style=3)
    with beyond_validity():  # the label says so
        line(errors, loads, worst_student.epsilon(loads), "worst student (upper estimate)", style=1)
    line(errors, loads, spherical.quenched.epsilon(loads), "Gibbs student", style=0)
    for ax, title in ((gaps, "any perceptron"), (errors, "no training error")):
        ax.set(xscale="log", yscale="log", xlabel=r"examples per input, $\alpha$", title=title, ylim=(3e-4, 4))
        ax.legend(loc="lower left")
    gaps.set(ylabel="error or gap")
