//! Agreement to 1e-9 with the output that `fixtures/scripts/metrics.py` saved.

use counterweight::data::Weighted;
use counterweight::metrics::*;
use ndarray::Array2;
use serde_json::Value;

use super::sample::{all_close, cells, close};
use crate::common::fixture;

fn cases(kind: &str) -> Vec<Value> {
    let cases = fixture("metrics.json")[kind].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

/// The numbers of an array of any depth.
fn numbers(value: &Value) -> Vec<f64> {
    match value.as_array() {
        Some(values) => values.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().unwrap()],
    }
}

fn labels(value: &Value) -> Vec<u8> {
    numbers(value).into_iter().map(|n| n as u8).collect()
}

fn weights(case: &Value) -> Option<Vec<f64>> {
    case["weights"]
        .is_array()
        .then(|| numbers(&case["weights"]))
}

#[track_caller]
fn check(found: impl IntoIterator<Item = f64>, expected: &Value) {
    all_close(&Vec::from_iter(found), &numbers(expected));
}

fn matrix(case: &Value) -> ConfusionMatrix<u8> {
    let (actual, predicted) = (labels(&case["actual"]), labels(&case["predicted"]));
    match weights(case) {
        Some(weights) => ConfusionMatrix::new(Weighted::counts(&actual, &weights), &predicted),
        None => ConfusionMatrix::new(&actual, &predicted),
    }
    .unwrap()
}

#[test]
fn confusion_matrices() {
    for case in cases("confusion") {
        let matrix = matrix(&case);
        let each = || matrix.per_class().map(|(_, counts)| counts);
        check(matrix.to_array().unwrap(), &case["matrix"]);
        let theirs = |[tp, fp, fn_, tn]: [f64; 4]| [tn, fp, fn_, tp];
        check(each().map(cells).flat_map(theirs), &case["one_vs_rest"]);
        check([matrix.accuracy()], &case["accuracy"]);
        check(matrix.balanced_accuracy(), &case["balanced"]);
        check(matrix.adjusted_balanced_accuracy(), &case["adjusted"]);
        check(matrix.mcc(), &case["mcc"]);
        check(matrix.kappa(), &case["kappa"]);
        if case.get("g_mean").is_some() {
            check(matrix.g_mean(), &case["g_mean"]);
            check(each().flat_map(|c| c.specificity()), &case["specificity"]);
            let index = |c: BinaryCounts| c.index_balanced_accuracy(0.1).unwrap();
            check(each().flat_map(index), &case["index_balanced"]);
        }
    }
}

#[test]
fn averages() {
    let metrics: [fn(&BinaryCounts) -> Option<f64>; 5] = [
        BinaryCounts::precision,
        BinaryCounts::recall,
        BinaryCounts::f1,
        |counts| counts.f_beta(2.0).unwrap(),
        |counts| counts.f_beta(0.3).unwrap(),
    ];
    for case in cases("confusion") {
        let matrix = matrix(&case);
        for (name, undefined) in [
            ("zero", Undefined::Zero),
            ("one", Undefined::One),
            ("skip", Undefined::Skip),
        ] {
            let micro = metrics.map(|metric| metric(&matrix.micro()).unwrap());
            check(micro, &case[format!("micro {name}")]);
            let plain = metrics.map(|metric| matrix.macro_average(metric, undefined).unwrap());
            check(plain, &case[format!("macro {name}")]);
            let weighted = metrics.map(|m| matrix.weighted_average(m, undefined).unwrap());
            check(weighted, &case[format!("weighted {name}")]);
        }
    }
}

#[test]
fn curves_and_areas() {
    for case in cases("binary") {
        let (actual, p) = (labels(&case["actual"]), numbers(&case["p"]));
        let (ranking, auc) = match weights(&case) {
            Some(w) => (
                Ranking::new(Weighted::counts(&actual, &w), &p, &1),
                roc_auc(Weighted::counts(&actual, &w), &p, &1),
            ),
            None => (Ranking::new(&actual, &p, &1), roc_auc(&actual, &p, &1)),
        };
        let ranking = ranking.unwrap();
        check(auc, &case["auc"]);
        check([ranking.roc_auc()], &case["auc"]);
        check([ranking.average_precision()], &case["average_precision"]);
        let partial = |max_fpr| ranking.standardized_partial_roc_auc(max_fpr).unwrap();
        check([0.01, 0.3, 1.0].map(partial), &case["partial"]);

        let roc = ranking.roc_curve();
        check(roc.points().map(|point| point.0), &case["fpr"]);
        check(roc.points().map(|point| point.1), &case["tpr"]);
        check(roc.thresholds()[1..].to_vec(), &case["thresholds"]);
        let curve = ranking.precision_recall_curve();
        check(curve.points().map(|point| point.0), &case["recall"]);
        check(curve.precisions().to_vec(), &case["precision"]);
        check(curve.thresholds().to_vec(), &case["thresholds"]);
    }
}

#[test]
fn binary_probabilities() {
    for case in cases("binary") {
        let (actual, p) = (labels(&case["actual"]), numbers(&case["p"]));
        let losses = match weights(&case) {
            Some(weights) => Losses::binary(Weighted::counts(&actual, &weights), &p, &1),
            None => Losses::binary(&actual, &p, &1),
        }
        .unwrap();
        check([losses.clipped_log_loss()], &case["log_loss"]);
        check([losses.brier_score()], &case["brier"]);
        if weights(&case).is_some() {
            continue;
        }
        let balanced = losses.balanced().unwrap();
        check([balanced.clipped_log_loss()], &case["balanced_log_loss"]);
        check([balanced.brier_score()], &case["balanced_brier"]);
        for (name, binning) in [
            ("uniform", Binning::Uniform(5)),
            ("quantile", Binning::Quantile(5)),
        ] {
            let reliability = Reliability::new(&actual, &p, &1, binning).unwrap();
            check(reliability.points().map(|point| point.1), &case[name][0]);
            check(reliability.points().map(|point| point.0), &case[name][1]);
        }
    }
}

#[test]
fn probability_matrices() {
    for case in cases("multiclass") {
        let y = labels(&case["actual"]);
        let proba = Array2::from_shape_vec((y.len(), 4), numbers(&case["proba"])).unwrap();
        let (auc, losses, matrix) = match weights(&case) {
            Some(w) => (
                MulticlassAuc::new(Weighted::counts(&y, &w), &proba, 0..4),
                ClassScores::new(Weighted::counts(&y, &w), &proba, 0..4)
                    .map(|scores| scores.losses()),
                ClassScores::new(Weighted::counts(&y, &w), &proba, 0..4)
                    .and_then(|scores| scores.confusion_matrix()),
            ),
            None => (
                MulticlassAuc::new(&y, &proba, 0..4),
                ClassScores::new(&y, &proba, 0..4).map(|scores| scores.losses()),
                ClassScores::new(&y, &proba, 0..4).and_then(|scores| scores.confusion_matrix()),
            ),
        };
        let (auc, losses) = (auc.unwrap(), losses.unwrap());
        let averages = |aucs: &ClassAucs<u8>| [aucs.macro_average(), aucs.weighted_average()];
        check(auc.one_vs_rest().values().to_vec(), &case["per_class"]);
        check(averages(auc.one_vs_rest()), &case["ovr"]);
        if weights(&case).is_none() {
            check(averages(auc.one_vs_one()), &case["ovo"]);
        }
        check([losses.clipped_log_loss()], &case["log_loss"]);
        check([losses.brier_score()], &case["brier"]);
        check(matrix.unwrap().to_array().unwrap(), &case["matrix"]);
    }
}

#[test]
fn wilson_intervals() {
    for case in cases("wilson") {
        let [hits, rows, level, lower, upper] = numbers(&case).try_into().unwrap();
        let (misses, other) = (rows - hits, 7.0);
        for (rate, [tp, fp, fn_, tn]) in [
            (Rate::Recall, [hits, other, misses, other]),
            (Rate::FalseNegativeRate, [misses, other, hits, other]),
            (Rate::Specificity, [other, misses, other, hits]),
            (Rate::FalsePositiveRate, [other, hits, other, misses]),
            (Rate::Precision, [hits, misses, other, other]),
            (Rate::Npv, [other, other, misses, hits]),
            (
                Rate::Accuracy,
                [hits, misses, misses, hits].map(|n| n / 2.0),
            ),
            (
                Rate::FlaggedRate,
                [hits, hits, misses, misses].map(|n| n / 2.0),
            ),
        ] {
            let counts = BinaryCounts::new(tp, fp, fn_, tn).unwrap();
            let found = counts.interval(rate, level).unwrap();
            all_close(&[found.lower(), found.upper()], &[lower, upper]);
        }
        let matrix =
            ConfusionMatrix::new(Weighted::counts(&[0, 0], &[hits, misses]), &[0, 1]).unwrap();
        close(matrix.accuracy_interval(level).unwrap().lower(), lower);
    }
}
