//! Tags, against scikit-learn, iterative-stratification and the two-class calls.

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::{BinaryCounts, Guarantee, Ranking, Undefined};
use counterweight::multilabel::{
    LabelCounts, LabelFolds, LabelScores, LabelThresholds, balanced_weights, correct_for_weights,
};
use counterweight::validation::Split;
use counterweight::weighting::ClassWeights;
use ndarray::{Array2, Axis, array, s};
use serde_json::{Value, from_value};

use crate::common;

/// No row has the last of the seven tags.
fn sample() -> (Array2<bool>, Array2<f64>, Value) {
    let fixture = common::fixture("multilabel.json");
    let matrix =
        |name: &str| Array2::from(from_value::<Vec<[f64; 7]>>(fixture[name].clone()).unwrap());
    (
        matrix("tags").mapv(|has| has > 0.0),
        matrix("scores"),
        fixture,
    )
}

/// How many rows of each tag a split tests on.
fn tested(tags: &Array2<bool>, split: &Split) -> ndarray::Array1<f64> {
    tags.select(Axis(0), split.test())
        .mapv(f64::from)
        .sum_axis(Axis(0))
}

#[test]
fn metrics_equal_scikit_learn() {
    let (tags, said, fixture) = sample();
    let weights: Vec<f64> = from_value(fixture["weights"].clone()).unwrap();
    let flagged = said.mapv(|score| score >= 0.45);
    for (name, scores, counts) in [
        (
            "plain",
            LabelScores::new(&tags, &said),
            LabelCounts::new(&tags, &flagged),
        ),
        (
            "weighted",
            LabelScores::weighted(&tags, &said, &weights),
            LabelCounts::weighted(&tags, &flagged, &weights),
        ),
    ] {
        let (scores, counts) = (scores.unwrap(), counts.unwrap());
        let check = |metric: &str, micro: f64, mean: f64| {
            for (average, found) in [("micro", micro), ("macro", mean)] {
                let expected = fixture[name][format!("{average} {metric}_score")].as_f64();
                assert_relative_eq!(found, expected.unwrap(), epsilon = 1e-12);
            }
        };
        let area = |name, area: fn(&Ranking) -> f64| {
            check(
                name,
                area(scores.micro().unwrap()),
                scores.macro_average(area, Undefined::Skip).unwrap(),
            );
        };
        area("average_precision", Ranking::average_precision);
        area("roc_auc", Ranking::roc_auc);
        let rate = |name, rate: fn(&BinaryCounts) -> Option<f64>| {
            check(
                name,
                rate(&counts.micro()).unwrap(),
                counts.macro_average(rate, Undefined::Zero).unwrap(),
            );
        };
        rate("precision", BinaryCounts::precision);
        rate("recall", BinaryCounts::recall);
        rate("f1", BinaryCounts::f1);
        let error = scores
            .macro_average(Ranking::roc_auc, Undefined::Error)
            .unwrap_err();
        assert!(matches!(error, Error::Undefined { class: Some(tag), .. } if tag == "6"));
    }
}

#[test]
fn folds_are_as_even_as_the_peers_and_hold_each_row_once() {
    let (tags, _, fixture) = sample();
    let all = tags.mapv(f64::from).sum_axis(Axis(0));
    let mut unevenness = 0.0;
    for seed in 0..50 {
        let splits = LabelFolds::new().split(&tags, seed).unwrap();
        let mut rows: Vec<usize> = splits.iter().flat_map(Split::test).copied().collect();
        rows.sort_unstable();
        assert!(rows.into_iter().eq(0..300));
        for split in &splits {
            assert_eq!((split.train().len(), split.test().len()), (240, 60));
            unevenness += (tested(&tags, split) - &all / 5.0).abs().sum() / 50.0;
        }
        let holdout = LabelFolds::holdout(&tags, 0.3, seed).unwrap();
        assert!(
            (tested(&tags, &holdout) - &all * 0.3)
                .iter()
                .all(|gap| gap.abs() < 1.5)
        );
    }
    assert!(
        unevenness < 1.05 * fixture["unevenness"].as_f64().unwrap(),
        "{unevenness}"
    );
    assert_ne!(
        LabelFolds::new().split(&tags, 1).unwrap(),
        LabelFolds::new().split(&tags, 2).unwrap()
    );
}

#[test]
fn no_part_is_empty() {
    for seed in 0..200 {
        let tags = common::gaussian(4, 3, seed).mapv(|value| value > 0.0);
        let splits = LabelFolds::new().folds(4).split(&tags, seed).unwrap();
        assert!(splits.iter().all(|split| split.test().len() == 1));
        assert_eq!(
            LabelFolds::holdout(&tags, 0.01, seed).unwrap().test().len(),
            1
        );
        assert!(LabelFolds::new().split(&tags, seed).is_err());
    }
}

#[test]
fn each_threshold_is_that_of_its_tag_alone() {
    let (tags, said, _) = sample();
    // The tag with no rows comes first, so that each tag's costs must skip it.
    let (tags, said) = (
        tags.slice(s![.., ..;-1]),
        said.slice(s![.., ..;-1]).mapv(|p| p as f32),
    );
    let scores = LabelScores::new(tags, &said).unwrap();
    let costs = [1, 30, 1, 30, 1, 30, 1]
        .map(|miss| BinaryCosts::new(FalsePositive(1.0), FalseNegative(miss.into())).unwrap());
    let promise = Guarantee::recall(0.8);
    let (best, cheapest, promised) = (
        scores.best_thresholds(BinaryCounts::f1).unwrap(),
        scores.cheapest_thresholds(&costs).unwrap(),
        scores.guaranteed_thresholds(promise).unwrap(),
    );
    let mut unproven = vec![0];
    for (tag, costs) in costs.iter().enumerate().skip(1) {
        let ranking = Ranking::new(tags.column(tag), said.column(tag), &true).unwrap();
        let alone = ranking.best_threshold(BinaryCounts::f1).unwrap();
        assert_eq!(
            best.decide(&said).unwrap().column(tag),
            alone.decide(said.column(tag)).unwrap()
        );
        assert_eq!(
            cheapest.thresholds()[tag],
            costs.cheapest_threshold(&ranking).threshold()
        );
        match ranking.guaranteed_threshold(promise) {
            Ok(cut) => assert_eq!(promised.thresholds()[tag], cut.threshold()),
            Err(_) => unproven.push(tag),
        }
    }
    assert!((2..6).contains(&unproven.len()));
    assert_eq!(
        (best.unfitted(), promised.unfitted()),
        (&[0][..], &unproven[..])
    );
    assert!(
        promised
            .decide(&said)
            .unwrap()
            .select(Axis(1), &unproven)
            .iter()
            .all(|&flag| flag)
    );
    assert_eq!(best.thresholds()[0], f64::INFINITY);
    let precise = scores
        .guaranteed_thresholds(Guarantee::precision(0.999))
        .unwrap();
    assert!(!precise.decide(&said).unwrap().iter().any(|&flag| flag));
    assert!(scores.cheapest_thresholds(&costs[..2]).is_err());
    assert!(matches!(
        best.decide(said.slice(s![.., 1..])),
        Err(Error::ColumnMismatch { .. })
    ));
}

#[test]
fn weights_and_their_correction_are_those_of_two_classes() {
    let (tags, said, _) = sample();
    let weights = balanced_weights(&tags).unwrap();
    let corrected = correct_for_weights(&said, &weights).unwrap();
    for tag in 0..6 {
        let alone = ClassWeights::balanced(tags.column(tag)).unwrap();
        assert_relative_eq!(
            weights[tag],
            alone.weights()[1] / alone.weights()[0],
            max_relative = 1e-14
        );
        let expected = alone
            .correction()
            .apply_binary(said.column(tag), &true)
            .unwrap();
        assert_relative_eq!(corrected.column(tag), expected, epsilon = 1e-14);
    }
    assert_eq!(weights[6], 1.0);
    assert!(correct_for_weights(&said, &[0.0; 7]).is_err());
    assert!(correct_for_weights(&said, &[1.0; 6]).is_err());
    assert!(correct_for_weights(&(said * 100.0), &weights).is_err());
}

#[test]
fn the_stored_formats_stay() {
    let tags = array![
        [true, true, false],
        [false, true, false],
        [false, true, false],
        [false, true, false]
    ];
    let said = Array2::from_shape_fn((4, 3), |(row, _)| 0.75 - row as f64 / 8.0);
    let thresholds = LabelScores::new(&tags, &said)
        .unwrap()
        .best_thresholds(BinaryCounts::f1);
    common::assert_stored("label_thresholds", &thresholds.unwrap());
    let refusal =
        common::refusal::<LabelThresholds>("label_thresholds", "unfitted", vec![0].into());
    assert!(refusal.contains("infinite"));
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn every_tag_of_the_debian_packages_reaches_every_fold_evenly() {
    let folder = std::path::PathBuf::from(std::env::var_os("COUNTERWEIGHT_DATA").unwrap());
    let text = std::fs::read_to_string(folder.join("../raw/packages.txt")).unwrap();
    let mut tags = Array2::from_elem((text.lines().count() - 1, 60), false);
    for (row, line) in text.lines().skip(1).enumerate() {
        for tag in line.split('\t').nth(1).unwrap().split_whitespace() {
            tags[[row, tag.parse().unwrap()]] = true;
        }
    }
    let fifth = tags.mapv(f64::from).sum_axis(Axis(0)) / 5.0;
    for split in LabelFolds::new().split(&tags, 1).unwrap() {
        let gaps = (tested(&tags, &split) - &fifth).abs();
        // A fold drawn at random would be off by 0.7 √fifth on average.
        assert!((&gaps / fifth.sqrt()).mean() < Some(0.1), "{gaps}");
        assert!(split.test().len().abs_diff(2400) < 50);
    }
}
