//! Metrics against scikit-learn, and the prevalence estimate against QuaPy.

use std::collections::BTreeMap;

use counterweight::metrics::{self, ConfusionMatrix, Ranking};
use counterweight::prevalence::{ClassCounts, MaximumLikelihood, Prevalence};
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use crate::python;
use crate::table::Row;
use test_data::bench::{posteriors, predicted, scored, time};
use test_data::rng;

pub fn counting() -> Row {
    let mut rng = rng(6);
    let label = |_| format!("class {}", rng.random_range(0..100_000));
    let labels: Vec<String> = (0..1_000_000).map(label).collect();
    let (ours, counts) = time(|| ClassCounts::from_labels(&labels).unwrap());
    let (peer, map) = time(|| {
        let mut map = BTreeMap::new();
        for label in &labels {
            *map.entry(label).or_insert(0) += 1;
        }
        map
    });
    assert!(counts.iter().eq(map), "the counts disagree");
    Row {
        ours,
        peers: vec![("a plain `BTreeMap`", peer)],
        agreement: "same counts".into(),
    }
}

pub fn auc() -> Row {
    of_scores("auc", |y, scores| metrics::roc_auc(y, scores, &1).unwrap())
}

pub fn average_precision() -> Row {
    of_scores("average-precision", |y, scores| {
        Ranking::new(y, scores, &1).unwrap().average_precision()
    })
}

fn of_scores(job: &str, metric: fn(&Array1<i64>, &Array1<f64>) -> f64) -> Row {
    let (y, scores) = scored(10_000_000);
    let (ours, value) = time(|| metric(&y, &scores));
    let column = scores.view().insert_axis(Axis(1));
    let (peer, found) = python::run(job, column, y.as_slice().unwrap());
    assert!((found[0] - value).abs() < 1e-9, "{found:?} against {value}");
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
