"""Trains two small networks under three seeds each, and saves what logits.yaml reads beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).parent
images, digits = load_digits(return_X_y=True)
images = images / 16
train, validation, test = np.split(np.random.default_rng(0).permutation(len(digits)), [600, 1000])
for part, rows in {"validation": validation, "test": test}.items():
    pd.DataFrame({"digit": digits[rows]}).to_csv(HERE / f"{part}.csv", index=False)

for name, width in {"narrow": 12, "wide": 64}.items():
    for seed in range(3):
        network, log = MLPClassifier([width], learning_rate_init=0.02, batch_size=50, random_state=seed), []
        for epoch in range(1, 31):
            network.partial_fit(images[train], digits[train], classes=range(10))
            losses = [
                log_loss(digits[rows], network.predict_proba(images[rows])) for rows in (train, validation)
            ]
            log.append([epoch, *losses])
        folder = HERE / f"{name}{seed}"
        folder.mkdir(exist_ok=True)
        pd.DataFrame(log, columns=["epoch", "loss", "val_loss"]).round(4).to_csv(
            folder / "log.csv", index=False
        )
        hidden = np.maximum(images @ network.coefs_[0] + network.intercepts_[0], 0)
        logits = (hidden @ network.coefs_[1] + network.intercepts_[1]).astype(np.float16)
        np.save(folder / "validation.npy", logits[validation])
        np.save(folder / "test.npy", logits[test])
