//! Tags, against scikit-learn, iterative-stratification and the two-class calls.

use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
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
            LabelScores::new(Weighted::counts(&tags, &weights), &said),
            LabelCounts::new(Weighted::counts(&tags, &weights), &flagged),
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
        let holdout = LabelFolds::holdout(&tags, 0.01, seed).unwrap();
        assert!((1..4).contains(&holdout.test().len()));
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
    let (best, cheapest) = (
        scores.best_thresholds(BinaryCounts::f1).unwrap(),
        scores.cheapest_thresholds(&costs).unwrap(),
    );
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
    }
    assert_eq!(best.unfitted(), [0]);
    assert_eq!(best.thresholds()[0], f64::INFINITY);
    assert!(scores.cheapest_thresholds(&costs[..2]).is_err());
    assert!(matches!(
        best.decide(said.slice(s![.., 1..])),
        Err(Error::ColumnMismatch { .. })
    ));
}

#[test]
fn a_tag_that_cannot_keep_a_promise_is_named() {
    // Tag 1 is on the first rows, and its scores are the tag itself but for those `hidden`.
    let scores = |rows: usize, hidden: usize| {
        let tags = Array2::from_shape_fn((1000, 2), |(row, tag)| row < [200, rows][tag]);
        let seen = |(row, tag)| f64::from(tags[[row, tag]] && (tag == 0 || row >= hidden));
        LabelScores::new(&tags, &Array2::from_shape_fn((1000, 2), seen)).unwrap()
    };
    let (recall, precision) = (Guarantee::recall(0.9), Guarantee::precision(0.9));
    let promised = scores(100, 2).guaranteed_thresholds(recall).unwrap();
    assert_eq!(promised.thresholds(), [1.0, 1.0]);
    for (scores, promise, cause) in [
        (scores(20, 0), recall, "at least 29 positive rows, not 20"),
        (scores(20, 0), precision, "positive rows, not 20"),
        (scores(100, 20), recall, "every negative row"),
        (scores(100, 100), precision, "provable precision"),
        (
            scores(100, 100),
            Guarantee::false_positive_rate(0.1),
            "no row",
        ),
        (scores(0, 0), recall, "no row has"),
        (scores(1000, 0), recall, "every row has"),
    ] {
        let said = scores
            .guaranteed_thresholds(promise)
            .unwrap_err()
            .to_string();
        assert!(said.contains("tag 1") && said.contains(cause), "{said}");
    }
}

#[test]
fn a_rare_tag_is_on_both_sides_of_a_holdout() {
    let tags = Array2::from_shape_fn((200, 2), |(row, tag)| row < [4, 80][tag]);
    // All but one of the rows of tag 0 have a tag of their own, which training must keep.
    let mut crowded = Array2::from_shape_fn((200, 5), |(row, tag)| row < 4 && tag == row + 1);
    crowded.slice_mut(s![..5, 0]).fill(true);
    // Its rows are those of two rarer tags, each of which must have a row on both sides.
    let nested = Array2::from_shape_fn((200, 3), |(row, tag)| {
        row < 4 && (tag == 0 || tag == 1 + row / 2)
    });
    for seed in 0..20 {
        for (share, rare) in [(0.1, 1.0), (0.9, 3.0)] {
            let split = LabelFolds::holdout(&tags, share, seed).unwrap();
            assert_eq!(tested(&tags, &split), array![rare, 80.0 * share]);
            assert_eq!(split.test().len(), (200.0 * share) as usize);
        }
        let holdout = |tags| tested(tags, &LabelFolds::holdout(tags, 0.1, seed).unwrap());
        assert_eq!(holdout(&crowded), array![1.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(holdout(&nested), array![2.0, 1.0, 1.0]);
    }
}

#[test]
fn overlapping_rare_tags_reach_the_test_part() {
    let mut missing = 0;
    for seed in 0..20 {
        let tags = common::gaussian(200, 30, seed).mapv(|value| value > 1.9);
        let all = tags.mapv(f64::from).sum_axis(Axis(0));
        let held = tested(&tags, &LabelFolds::holdout(&tags, 0.1, seed).unwrap());
        let is_one_sided = |(&all, &held): (&f64, &f64)| all >= 3.0 && (held == 0.0 || held == all);
        missing += all
            .iter()
            .zip(&held)
            .filter(|&tag| is_one_sided(tag))
            .count();
    }
    assert_eq!(missing, 0);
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
