//! The built-in learner against scikit-learn, and a policy against its arithmetic written out.

use std::hint::black_box;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::Losses;
use counterweight::pipeline::{Classifier, Learner, Logistic, Policy, Training};

use crate::table::Row;
use crate::{data, python};
use test_data::bench::{scored, time};
use test_data::raw;

pub fn logistic() -> Row {
    let (x, y) = data::flights();
    let learner = Logistic::new().categorical_columns(&raw::FLIGHT_CATEGORIES);
    let (ours, model) = time(|| learner.fit(&Training::new(&x, &y).unwrap()).unwrap());
    let p = model.probabilities(x.view()).unwrap();
    let (peer, found) = python::run("logistic", x.view(), y.as_slice().unwrap());

    // scikit-learn stops early at its default tolerance.
    let loss = Losses::binary(&y, p.column(1), &1).unwrap().log_loss();
    let peer_loss = Losses::binary(&y, &found, &1).unwrap().log_loss();
    assert!(
        loss <= peer_loss && peer_loss < 1.01 * loss,
        "{loss} against {peer_loss}"
    );
    Row {
        ours,
        peers: vec![("scikit-learn", peer)],
        agreement: format!("log loss {loss:.5}; scikit-learn stops at {peer_loss:.5}"),
    }
}

pub fn policy() -> Row {
    let sigmoid = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    let (y, scores) = scored(1_000_000);
    let probabilities = scores.mapv(sigmoid).to_vec();
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(20.0)).unwrap();
    let policy = Policy::fit(&y, &probabilities, &1, costs).unwrap();
    let flagged = |flags: &dyn Fn(f64) -> bool| probabilities.iter().filter(|&&p| flags(p)).count();
    let (ours, count) = time(|| flagged(&|p| policy.flags(black_box(p)).unwrap()));

    // The policy's own line in the log odds, from two points of it.
    let logit = |p: f64| (p / (1.0 - p)).ln();
    let at = |z: f64| logit(policy.probability(sigmoid(z)).unwrap());
    let (slope, intercept, threshold) = (at(1.0) - at(0.0), at(0.0), costs.threshold());
    let by_hand = |p: f64| sigmoid(slope * logit(p) + intercept) >= threshold;
    let (peer, expected) = time(|| flagged(&|p| by_hand(black_box(p))));
    assert_eq!(count, expected);
    Row {
        ours,
        peers: vec![("arithmetic written by hand", peer)],
        agreement: "as many flagged".into(),
    }
}
