"""The routes for grouped data, which a request brings with it."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pip_assets.api.columns import as_table
from pip_assets.api.parameters import MOST_POINTS, Parameters, Refusal
from pip_assets.estimates.distribution import Floats
from pip_assets.estimates.grouped import Groups, _is_usable, _rank_of
from pip_assets.estimates.lorenz import Beta, Curve, Quadratic
from pip_assets.estimates.query import DECILES
from pip_assets.lineup.results import Poverty

CURVES = {Quadratic: "lq", Beta: "lb"}
_WHOLE = 0.9995  # Shares that were added up may end just under 1.


class _Fit(Groups):
    """The curves of a request's points, with what the estimates keep to themselves about their choice."""

    def __init__(self, asked: Parameters) -> None:
        self.p, self.lorenz = _points(asked)
        super().__init__(self.p, self.lorenz)
        if not self._curves:
            message = "No Lorenz curve fits these points. Give at least four groups of unequal welfare."
            raise Refusal("cum_welfare", message)
        self.curves = {CURVES[type(curve)]: curve for curve in self._curves}

    def valid_curve(self) -> Curve:
        if self.best is None:
            message = "Neither Lorenz curve is valid for these points. `regression-params` shows both fits."
            raise Refusal("cum_welfare", message)
        return self.best

    def figures(self, line: float) -> Poverty:
        return Poverty(*self._figures(np.array([line]), np.zeros(1), self._is_valid)[0].tolist())

    def line_at(self, share: float) -> float:
        """Each curve has a line for the share, and which curve measures poverty depends on the line."""
        lines = (max(float(curve.slope(np.array(share))), 0) for curve in self._curves)
        return min(lines, key=lambda line: abs(self.figures(line).headcount - share))

    def at_the_mean(self) -> tuple[str, dict[str, bool]]:
        """For a line at the mean: the curve that measures poverty, and whether each is normal."""
        line = np.ones(1)
        normal = {name: bool(_is_usable(c, _rank_of(c, line))[0]) for name, c in self.curves.items()}
        return list(self.curves)[self._solve(line)[0][0]], normal


def grouped_stats(asked: Parameters) -> pa.Table:
    fit, mean = _Fit(asked), asked.number("requested_mean")
    if mean is None:
        raise Refusal("requested_mean", "requested_mean is missing. Give the mean, in the line's unit.")
    if (share := asked.number("popshare")) is not None:
        if not 0 < share < 1:
            raise Refusal("popshare", "A fitted curve has no line at its ends. Give a share between 0 and 1.")
        line = fit.line_at(share) * mean
    elif (line := asked.number("povline")) is None:  # type: ignore[assignment]
        raise Refusal("povline", "There is no poverty line. Give povline or popshare.")
    inequality = dict.fromkeys(("gini", "mld", *DECILES), np.nan) | fit.inequality()
    poorer_half = 2 * sum(inequality[name] for name in DECILES[:5])
    row = {
        "poverty_line": line,
        "mean": mean,
        "median": fit.median() * mean,
        **fit.figures(line / mean)._asdict(),
        "gini": inequality["gini"],
        "mld": inequality["mld"],
        "polarization": 2 * np.divide(1 - inequality["gini"] - poorer_half, fit.median()),
        **{name: inequality[name] for name in DECILES},
    }
    return as_table(pd.DataFrame([row]))


def lorenz_curve(asked: Parameters) -> pa.Table:
    fit, count = _Fit(asked), asked.number("n_bins") or 100
    curve = fit.curves[name] if (name := asked.choice("lorenz", fit.curves)) else fit.valid_curve()
    ranks = np.linspace(0, 1, round(count))
    return as_table(pd.DataFrame({"welfare": curve.share(ranks), "weight": ranks}))


def regression_params(asked: Parameters) -> pa.Table:
    fit = _Fit(asked)
    for_poverty, normal = fit.at_the_mean()
    rows = [
        {
            "lorenz": name,
            **dict(zip("ABC", vars(curve).values(), strict=True)),
            **_regression(name, fit.p[:-1], fit.lorenz[:-1]),
            "validity": bool(curve.is_valid()),
            "normality": normal[name],
            "selected_for_dist": fit.best and CURVES[type(fit.best)],
            "selected_for_pov": for_poverty,
        }
        for name, curve in fit.curves.items()
    ]
    return as_table(pd.DataFrame(rows))


def _regression(name: str, p: Floats, lorenz: Floats) -> dict[str, float]:
    """How well Datt's regression fits. For the beta curve, `se_A` is that of the logarithm of A."""
    if name == "lq":
        y, x = lorenz * (1 - lorenz), np.c_[p * p - lorenz, lorenz * (p - 1), p - lorenz]
    else:
        y, x = np.log(p - lorenz), np.c_[np.ones_like(p), np.log(p), np.log(1 - p)]
    inverse = np.linalg.pinv(x)
    sse, sst = ((y - x @ inverse @ y) ** 2).sum(), ((y - y.mean()) ** 2).sum()
    mse = sse / (len(y) - 3) if len(y) > 3 else np.nan
    errors = dict(zip(("se_A", "se_B", "se_C"), np.sqrt(mse * (inverse**2).sum(axis=1)), strict=True))
    return {"ymean": y.mean(), "sst": sst, "sse": sse, "r2": 1 - sse / sst, "mse": mse, **errors}


def _points(asked: Parameters) -> tuple[Floats, Floats]:
    """Cumulative shares of people and of welfare, without the origin and ending at (1, 1)."""
    p, lorenz = (np.array(asked.numbers(name, MOST_POINTS)) for name in ("cum_population", "cum_welfare"))
    if len(p) != len(lorenz) or not len(p):
        message = (
            f"cum_welfare has {len(lorenz)} values and cum_population {len(p)}. Give both of each group."
        )
        raise Refusal("cum_welfare", message)
    is_origin = (p == 0) & (lorenz == 0)
    p, lorenz = p[~is_origin], lorenz[~is_origin]
    if not len(p) or p[-1] < _WHOLE:
        p, lorenz = np.r_[p, 1], np.r_[lorenz, 1]
    if (np.diff(p, prepend=0) <= 0).any():
        raise Refusal("cum_population", "cum_population must rise. Give cumulative shares, poorest first.")
    if lorenz[-1] < _WHOLE or (np.diff(lorenz) < 0).any() or (lorenz / lorenz[-1] > p / p[-1]).any():
        message = (
            "cum_welfare must rise to 1, never above cum_population. Give cumulative shares, poorest first."
        )
        raise Refusal("cum_welfare", message)
    return p / p[-1], lorenz / lorenz[-1]
