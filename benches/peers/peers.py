"""Times one Python peer on the arrays that the Rust driver saved, and saves its answer.

Usage: peers.py JOB FOLDER. The time in seconds goes to standard output.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE, SMOTENC, KMeansSMOTE
from imblearn.under_sampling import EditedNearestNeighbours, TomekLinks
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from quapy.method.aggregative import EMQ
from scipy.sparse import csr_array, csr_matrix
from scipy.spatial import KDTree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

Array = NDArray[Any]
K = 5
FLIGHT_NUMBERS, FLIGHT_CATEGORIES = list(range(13)), [13, 14, 15]


def timed(work: Callable[[], Any]) -> Any:
    """Prints the least time over 7 runs, or as many as start within 3 seconds."""
    first, least = time.perf_counter(), float("inf")
    for _ in range(7):
        answer = None  # Freed outside the timing, as on the Rust side.
        start = time.perf_counter()
        answer = work()
        least = min(least, time.perf_counter() - start)
        if time.perf_counter() - first >= 3:
            break
    print(least)
    return answer


def neighbours(search: Callable[[], Any]) -> Any:
    """Times a search that gives distances and rows, and drops each row from its own list."""
    return timed(search)[1][:, 1:]


def faiss_neighbours(x: Array) -> Any:
    single = x.astype(np.float32)
    return neighbours(lambda: faiss.knn(single, single, K + 1))


def searcher(k: int) -> Any:
    """imbalanced-learn's search on all cores; it counts the row itself."""
    return NearestNeighbors(n_neighbors=k + 1, n_jobs=-1)


def sparse_cosine(cells: Array, row_starts: Array) -> Any:
    """Each row of `cells` is a column and its value. The answer is the distances."""
    x = csr_array((cells[:, 1].copy(), cells[:, 0].astype(np.int64), row_starts))
    search = NearestNeighbors(n_neighbors=K, metric="cosine", n_jobs=-1)
    return timed(lambda: search.fit(x).kneighbors())[0]


def smote() -> Any:
    return SMOTE(k_neighbors=searcher(K), random_state=1)


def edited(classes: str) -> Any:
    return EditedNearestNeighbours(
        sampling_strategy=classes, n_neighbors=K, kind_sel="mode", n_jobs=-1
    )


def kept(sampler: Any, x: Array, y: Array) -> Any:
    timed(lambda: sampler.fit_resample(x, y))
    return np.sort(sampler.sample_indices_)


def summary(sampler: Any, x: Array, y: Array) -> Any:
    """The class sizes, and the mean and mean square of the rare class's first column."""
    new_x, new_y = timed(lambda: sampler.fit_resample(x, y))
    column = new_x[new_y == 1, 0]
    return [*np.bincount(new_y), column.mean(), (column**2).mean()]


def k_means_smote() -> Any:
    return KMeansSMOTE(k_neighbors=K, cluster_balance_threshold=0.05, random_state=1)


def logistic(x: Array, y: Array) -> Any:
    """Times the fit, with the preparation that counterweight's learner does itself."""
    numbers = make_pipeline(StandardScaler(), SimpleImputer(strategy="constant"))
    features = make_column_transformer(
        (numbers, FLIGHT_NUMBERS),
        (MissingIndicator(), FLIGHT_NUMBERS),
        (OneHotEncoder(), FLIGHT_CATEGORIES),
    )
    model = make_pipeline(features, LogisticRegression())
    return timed(lambda: model.fit(x, y)).predict_proba(x)[:, 1]


class Task:
    """Labelled rows in folds, as `boosted.rs` packs them."""

    def __init__(self, cells: Array, numbers: Array) -> None:
        rows, columns, categories = numbers[:3]
        ends = 3 + np.cumsum([0, categories, rows, rows, rows + 1])
        _, categorical, self.y, self.folds, starts, stored = np.split(numbers, ends)
        self.x: Any = cells
        if len(starts):
            self.x = csr_matrix((cells[:, 0].copy(), stored, starts), (rows, columns))
        self.options = (
            {"categorical_feature": categorical.tolist()} if categories else {}
        )

    def fitting(self, model: Any, fold: int) -> Callable[[], Any]:
        x, y = self.x[self.folds != fold], self.y[self.folds != fold]
        return lambda: model.fit(x, y, **self.options)

    def predict(self, model: Any, fold: int) -> Any:
        return model.predict_proba(self.x[self.folds == fold])[:, 1]

    def time_fit(self, model: Any) -> Any:
        return self.predict(timed(self.fitting(model, 0)), 0)

    def time_predict(self, model: Any) -> Any:
        self.fitting(model, 0)()
        return timed(lambda: model.predict_proba(self.x))[:, 1]

    def every_fold(self, model: Any) -> Any:
        print(0)  # Not timed.
        folds = np.unique(self.folds)
        return np.concatenate(
            [self.predict(self.fitting(model, k)(), k) for k in folds]
        )


def lightgbm() -> Any:
    return LGBMClassifier(verbose=-1)


def calibrated() -> Any:
    """Its default folds follow the order of the rows, which would harm it on sorted tables."""
    return CalibratedClassifierCV(
        lightgbm(), cv=StratifiedKFold(shuffle=True, random_state=1)
    )


def prevalence(proba: Array) -> Any:
    prior = np.full(proba.shape[1], 1 / proba.shape[1])
    return timed(lambda: EMQ.EM(prior, proba)[0])


def multiply(x: Array) -> Any:
    single = x.astype(np.float32)
    return timed(lambda: single @ single)[0, 0]


JOBS: dict[str, Callable[[Array, Array], Any]] = {
    "faiss": lambda x, _: faiss_neighbours(x),
    "scipy": lambda x, _: neighbours(lambda: KDTree(x).query(x, K + 1, workers=-1)),
    "scikit-learn": lambda x, _: neighbours(lambda: searcher(K).fit(x).kneighbors(x)),
    "smote": lambda x, y: summary(smote(), x, y),
    "sparse-cosine": sparse_cosine,
    "smote-nc": lambda x, y: summary(
        SMOTENC(FLIGHT_CATEGORIES, k_neighbors=searcher(K), random_state=1), x, y
    ),
    "k-means-smote": lambda x, y: summary(k_means_smote(), x, y),
    "logistic": logistic,
    "sparse-logistic": lambda x, y: Task(x, y).time_fit(LogisticRegression()),
    "lightgbm": lambda x, y: Task(x, y).every_fold(lightgbm()),
    "lightgbm-fit": lambda x, y: Task(x, y).time_fit(lightgbm()),
    "lightgbm-predict": lambda x, y: Task(x, y).time_predict(lightgbm()),
    "lightgbm-calibrated": lambda x, y: Task(x, y).every_fold(calibrated()),
    "lightgbm-calibrated-fit": lambda x, y: Task(x, y).time_fit(calibrated()),
    "tomek": lambda x, y: kept(TomekLinks(n_jobs=-1), x, y),
    "edited": lambda x, y: kept(edited("auto"), x, y),
    "smote-edited": lambda x, y: summary(
        SMOTEENN(smote=smote(), enn=edited("all")), x, y
    ),
    "auc": lambda x, y: timed(lambda: roc_auc_score(y, x[:, 0])),
    "average-precision": lambda x, y: timed(
        lambda: average_precision_score(y, x[:, 0])
    ),
    "confusion": lambda _, y: timed(lambda: confusion_matrix(*y.reshape(2, -1))),
    "prevalence": lambda x, _: prevalence(x),
    "multiply": lambda x, _: multiply(x),
}


def main() -> None:
    job, folder = sys.argv[1], Path(sys.argv[2])
    columns = int((folder / "columns").read_text())
    x = np.fromfile(folder / "x", np.float64).reshape(-1, columns)
    y = np.fromfile(folder / "y", np.int64)
    np.asarray(JOBS[job](x, y), np.float64).tofile(folder / "answer")


if __name__ == "__main__":
    main()
