//! Metrics against scikit-learn, and the prevalence estimate against QuaPy.

use counterweight::metrics::{self, ConfusionMatrix};
use counterweight::prevalence::{MaximumLikelihood, Prevalence};
use ndarray::{Array1, Array2, Axis};

use crate::python;
use crate::support::{posteriors, predicted, scored, time};
use crate::table::Row;

pub fn auc() -> Row {
    let (y, scores) = scored(10_000_000);
    let (ours, auc) = time(|| metrics::roc_auc(&y, &scores, &1).unwrap());
    let column = scores.view().insert_axis(Axis(1));
    let (peer, found) = python::run("auc", column, y.as_slice().unwrap());
    assert!((found[0] - auc).abs() < 1e-9, "{found:?} against {auc}");
    Row {
        ours,
        peers: vec![("scikit-learn", peer)],
        agreement: "within 1e-9".into(),
    }
}

pub fn confusion() -> Row {
    let (actual, predicted) = predicted(10_000_000);
    let (ours, matrix) = time(|| ConfusionMatrix::new(&actual, &predicted).unwrap());
    let both: Vec<i64> = actual.into_iter().chain(predicted).collect();
    let (peer, found) = python::run("confusion", Array2::zeros((0, 1)).view(), &both);
    assert!(
        matrix.to_array().unwrap().into_iter().eq(found),
        "the counts disagree"
    );
    Row {
        ours,
        peers: vec![("scikit-learn", peer)],
        agreement: "same counts".into(),
    }
}

pub fn prevalence(classes: usize) -> Row {
    let proba = posteriors(1_000_000, classes);
    let prior = Prevalence::uniform(0..classes).unwrap();
    let (ours, estimate) = time(|| MaximumLikelihood::new().estimate(&proba, &prior).unwrap());
    let shares = (0..classes).map(|class| estimate.prevalence().get(&class).unwrap());
    let shares: Array1<f64> = shares.collect();
    let (peer, found) = python::run("prevalence", proba.view(), &[]);
    let found = Array1::from(found);

    // QuaPy stops early, so the check is that ours is the optimum and theirs is no better.
    let gradient = proba.t().dot(&proba.dot(&shares).recip()) / proba.nrows() as f64;
    assert!(
        gradient.iter().all(|&slope| slope < 1.0 + 1e-9),
        "not the optimum"
    );
    let likelihood = |shares: &Array1<f64>| proba.dot(shares).ln().sum();
    assert!(
        likelihood(&shares) >= likelihood(&found),
        "QuaPy's is likelier"
    );
    let (rare, peer_rare) = (100.0 * shares[classes - 1], 100.0 * found[classes - 1]);
    Row {
        ours,
        peers: vec![("QuaPy", peer)],
        agreement: format!("optimum {rare:.2}%; QuaPy stops at {peer_rare:.2}%"),
    }
}
