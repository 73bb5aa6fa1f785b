"""optbinning's scorecard, as a program for an environment of its own: pickled rows in, probabilities out."""

import pickle
import sys
from pathlib import Path

import optbinning
from sklearn.linear_model import LogisticRegression

if __name__ == "__main__":
    file = Path(sys.argv[1])
    training, labels, test, texts = pickle.loads(file.read_bytes())
    binning = optbinning.BinningProcess(list(training), categorical_variables=texts).fit(training, labels)
    seen, unseen = (binning.transform(rows, metric_missing="empirical") for rows in (training, test))
    file.write_bytes(pickle.dumps(LogisticRegression(max_iter=2000).fit(seen, labels).predict_proba(unseen)))
