"""Writes loans.csv: 3,000 simulated loans. No row describes a real person."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 3000
random = np.random.default_rng(0)

day = np.arange(ROWS) * 2 // 5
age = (21 + random.gamma(3.5, 6, ROWS)).clip(max=79).round()
income = random.lognormal(3.6 + 0.004 * (age - 40), 0.4).round()
# Debt rises over the years, so that the stability index has something to find.
debt_ratio = (random.beta(2.5, 6, ROWS) + 0.0001 * day).round(2)
late_payments = random.poisson(0.5, ROWS)
housing = random.choice(["mortgage", "own", "rent"], ROWS, p=[0.4, 0.2, 0.4])
history = 0.8 * late_payments + random.normal(0, 0.5, ROWS)
risk = -4.3 + 4.5 * debt_ratio + history - 1.2 * np.log(income / 38) + 0.6 * (housing == "rent")

pd.DataFrame(
    {
        "opened": np.datetime64("2021-01-01") + day,
        "sex": random.choice(["F", "M"], ROWS),
        "age": age.astype(int),
        "income": income.astype(int),
        "debt_ratio": debt_ratio,
        "late_payments": late_payments,
        "housing": housing,
        "bureau_score": (715 - 55 * history + random.normal(0, 35, ROWS)).clip(300, 850).astype(int),
        "defaulted": (random.random(ROWS) < expit(risk)).astype(int),
    }
).to_csv(Path(__file__).with_name("loans.csv"), index=False)
