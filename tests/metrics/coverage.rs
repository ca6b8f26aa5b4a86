//! How often the 95% intervals cover the truth, and how wide they are on many rows.

use counterweight::metrics::*;
use counterweight::multilabel::{LabelCounts, LabelScores};
use counterweight::prevalence::Prevalence;
use counterweight::{Error, Interval};
use ndarray::{Array2, array};
use rand::RngExt;
use rand_distr::{Binomial, StandardNormal};

use super::sample::{all_close, close};
use crate::common::rng;

const RATES: [Rate; 8] = [
    Rate::Recall,
    Rate::FalseNegativeRate,
    Rate::Specificity,
    Rate::FalsePositiveRate,
    Rate::Precision,
    Rate::Npv,
    Rate::Accuracy,
    Rate::FlaggedRate,
];

/// A refusal does not cover.
fn covers(interval: Result<Interval, Error>, truth: f64) -> u32 {
    u32::from(interval.is_ok_and(|interval| interval.contains(truth)))
}

#[track_caller]
fn assert_level(case: impl std::fmt::Debug, covered: &[u32], runs: u32) {
    println!("{case:?}: {covered:?} of {runs}");
    assert!(covered.iter().all(|&count| 100 * count >= 93 * runs));
}

fn width(interval: Interval) -> f64 {
    interval.upper() - interval.lower()
}

#[test]
fn a_rate_is_covered_whatever_its_true_value() -> Result<(), Error> {
    for rows in [5, 10, 20, 40, 200] {
        let interval = |hits: i32| {
            BinaryCounts::new(hits.into(), 0.0, (rows - hits).into(), 0.0)?
                .interval(Rate::Recall, 0.95)
        };
        let intervals = (0..=rows).map(interval).collect::<Result<Vec<_>, _>>()?;
        let coverage = |rate: f64| {
            let (mut chance, mut sum) = ((1.0 - rate).powi(rows), 0.0);
            for (hits, interval) in (0..).zip(&intervals) {
                sum += chance * f64::from(interval.contains(rate));
                chance *= rate / (1.0 - rate) * f64::from(rows - hits) / f64::from(hits + 1);
            }
            sum
        };
        let rates = (1..=2000).map(|at| f64::from(at) / 4000.0);
        let least = rates.map(coverage).fold(1.0, f64::min);
        println!("{rows} rows: {least}");
        assert!(least >= 0.945);
    }
    Ok(())
}

#[test]
fn restated_counts_cover_every_rate() -> Result<(), Error> {
    let mut rng = rng(1);
    for case in [
        (50, 4950, 0.8, 0.05, 0.3),
        (10, 1000, 0.9, 0.002, 0.3),
        (5, 200, 0.5, 0.1, 0.001),
        (200, 200, 0.7, 0.01, 0.01),
    ] {
        let (positives, negatives, recall, alarms, share) = case;
        let restated = |hits: f64, false_hits: f64| {
            let (missed, passed) = (positives as f64 - hits, negatives as f64 - false_hits);
            BinaryCounts::new(hits, false_hits, missed, passed)?.at_prevalence(share)
        };
        let truth = restated(positives as f64 * recall, negatives as f64 * alarms)?;
        let truths = RATES.map(|rate| truth.interval(rate, 0.5).unwrap().estimate());
        let mut covered = [0; 8];
        for _ in 0..1000 {
            let mut draw = |rows, rate| rng.sample(Binomial::new(rows, rate).unwrap()) as f64;
            let counts = restated(draw(positives, recall), draw(negatives, alarms))?;
            for at in 0..8 {
                covered[at] += covers(counts.interval(RATES[at], 0.95), truths[at]);
            }
        }
        assert_level(case, &covered, 1000);
    }
    Ok(())
}

#[test]
fn restating_keeps_the_rows_behind_a_rate() -> Result<(), Error> {
    let actual: Vec<bool> = (0..1000).map(|row| row < 10).collect();
    let scores: Vec<f64> = (0..1000)
        .map(|row| f64::from((2..40).contains(&row)))
        .collect();
    let ranking = Ranking::new(&actual, &scores, &true)?;
    let counts = ranking.at_threshold(1.0)?;
    let matrix = ConfusionMatrix::new(&actual, &Vec::from_iter(scores.iter().map(|&s| s > 0.0)))?
        .at_prevalence(&Prevalence::new([(false, 0.7), (true, 0.3)])?)?;
    let once = counts.at_prevalence(0.3)?;
    let ends = |interval: Interval| [interval.lower(), interval.upper()];
    for restated in [
        once,
        counts.at_prevalence(0.9)?.at_prevalence(0.3)?,
        ranking.at_prevalence(0.3)?.at_threshold(1.0)?,
        ranking
            .at_prevalence(0.3)?
            .best_threshold(BinaryCounts::f1)?
            .counts(),
        matrix.class(&true)?,
        matrix.clone().with_classes([true, false])?.class(&true)?,
    ] {
        for (at, rate) in RATES.into_iter().enumerate() {
            let expected = if at < 4 { counts } else { once }.interval(rate, 0.95)?;
            all_close(&ends(restated.interval(rate, 0.95)?), &ends(expected));
        }
    }
    Ok(())
}

#[test]
fn a_restated_matrix_covers_accuracy_and_each_class() -> Result<(), Error> {
    let chances = array![[0.94, 0.05, 0.01], [0.1, 0.8, 0.1], [0.15, 0.05, 0.8]];
    let mut rng = rng(2);
    for case in [
        ([2000, 100, 10], [0.3, 0.3, 0.4]),
        ([2000, 20, 5], [0.9, 0.05, 0.05]),
        ([300, 300, 300], [0.98, 0.015, 0.005]),
    ] {
        let prevalence = Prevalence::new((0..3).zip(case.1))?;
        let intervals = |counts: &Array2<f64>| {
            let matrix = ConfusionMatrix::from_counts(counts, 0..3)?.at_prevalence(&prevalence)?;
            let mut all = vec![matrix.accuracy_interval(0.95)];
            for (_, counts) in matrix.per_class() {
                all.extend(RATES[1..].iter().map(|&rate| counts.interval(rate, 0.95)));
            }
            Ok::<_, Error>(all)
        };
        let truths = intervals(&chances)?.into_iter();
        let truths: Vec<f64> = truths.map(|truth| truth.unwrap().estimate()).collect();
        let mut covered = vec![0; truths.len()];
        for _ in 0..600 {
            let mut counts = Array2::zeros((3, 3));
            for (class, rows) in case.0.into_iter().enumerate() {
                let mut draw = |rows, rate| rng.sample(Binomial::new(rows, rate).unwrap());
                let first = draw(rows, chances[[class, 0]]);
                let second = draw(
                    rows - first,
                    chances[[class, 1]] / (1.0 - chances[[class, 0]]),
                );
                let row = array![first, second, rows - first - second];
                counts
                    .row_mut(class)
                    .assign(&row.mapv(|count| count as f64));
            }
            for (at, interval) in intervals(&counts)?.into_iter().enumerate() {
                covered[at] += covers(interval, truths[at]);
            }
        }
        assert_level(case, &covered, 600);
    }
    Ok(())
}

#[test]
fn on_many_rows_a_rate_has_its_normal_width() -> Result<(), Error> {
    let counts = BinaryCounts::new(8000.0, 1000.0, 2000.0, 99_000.0)?;
    let normal = |variance: f64| 2.0 * 1.96 * variance.sqrt();
    let recall = width(counts.interval(Rate::Recall, 0.95)?);
    assert!((1.0..1.01).contains(&(recall / normal(0.16 / 1e4))));
    // The log odds of precision vary as the logarithms of the two rates do.
    let precision = counts
        .at_prevalence(0.01)?
        .interval(Rate::Precision, 0.95)?;
    let slope = precision.estimate() * (1.0 - precision.estimate());
    let expected = slope * normal(0.2 / 8000.0 + 0.99 / 1000.0);
    assert!((1.0..1.02).contains(&(width(precision) / expected)));
    Ok(())
}

/// Scores of two models with correlated noise. Each shifts the positives by its own amount, but
/// the second misses a share of them.
fn two_models(
    rows: [usize; 2],
    shifts: [f64; 2],
    hidden: f64,
    seed: u64,
) -> (Vec<bool>, [Vec<f64>; 2]) {
    let mut rng = rng(seed);
    let actual: Vec<bool> = (0..rows[0] + rows[1]).map(|row| row < rows[0]).collect();
    let mut scores = [Vec::new(), Vec::new()];
    for &positive in &actual {
        let shared: f64 = rng.sample(StandardNormal);
        for model in 0..2 {
            let is_shifted = positive && !(model == 1 && rng.random_bool(hidden));
            let noise = 0.8 * shared + 0.6 * rng.sample::<f64, _>(StandardNormal);
            scores[model].push(noise + f64::from(is_shifted) * shifts[model]);
        }
    }
    (actual, scores)
}

#[test]
fn an_auc_and_a_difference_are_covered_from_five_positives() -> Result<(), Error> {
    // Unit normals d apart have an AUC of Φ(d / √2).
    for case in [
        ([9.0, 9.0], 0.1, [1.0, 0.95]),
        ([9.0, 9.0], 0.3, [1.0, 0.85]),
        ([3.0, 1.0], 0.0, [0.9830525732376554, 0.7602499389065233]),
    ] {
        let (shifts, hidden, aucs) = case;
        for positives in [5, 10, 30] {
            let mut covered = [0; 2];
            for seed in 0..600 {
                let (actual, [first, second]) = two_models([positives, 100], shifts, hidden, seed);
                let auc = Ranking::new(&actual, &second, &true)?.roc_auc_interval(0.95);
                let comparison = AucComparison::new(&actual, &first, &second, &true)?;
                covered[0] += covers(auc, aucs[1]);
                covered[1] += covers(comparison.interval(0.95), aucs[0] - aucs[1]);
            }
            assert_level((case, positives), &covered, 600);
        }
    }
    Ok(())
}

#[test]
fn one_badly_wrong_row_does_not_rule_out_a_nearly_perfect_auc() -> Result<(), Error> {
    // If 1 in 10 n positives scores lowest, a sample of n holds one almost a tenth of the time.
    for positives in [5, 10, 50] {
        let actual: Vec<bool> = (0..500).map(|row| row < positives).collect();
        let mut scores: Vec<f64> = actual.iter().map(|&y| f64::from(y)).collect();
        scores[0] = -1.0;
        let interval = Ranking::new(&actual, &scores, &true)?.roc_auc_interval(0.95)?;
        assert!(
            interval.contains(1.0 - 0.1 / f64::from(positives)),
            "{interval}"
        );
    }
    Ok(())
}

#[test]
fn on_many_rows_a_comparison_is_delongs() -> Result<(), Error> {
    let (actual, [first, second]) = two_models([1000, 5000], [1.1, 1.0], 0.0, 0);
    let comparison = AucComparison::new(&actual, &first, &second, &true)?;
    let ratio = width(comparison.interval(0.95)?) / (2.0 * 1.96 * comparison.standard_error());
    assert!((1.0..1.03).contains(&ratio), "{ratio}");
    Ok(())
}

#[test]
fn what_rests_on_no_independent_rows_has_no_interval() -> Result<(), Error> {
    let refused = |interval: Result<Interval, Error>, cause| {
        assert!(interval.unwrap_err().to_string().contains(cause));
    };
    let (actual, [scores, _]) = two_models([20, 200], [0.0; 2], 0.0, 0);
    let ranking = Ranking::new(&actual, &scores, &true)?;
    let hull = ranking.convex_hull();
    refused(hull.roc_auc_interval(0.95), "hull");
    refused(hull.at_prevalence(0.5)?.roc_auc_interval(0.95), "hull");
    assert!(hull.roc_auc_variance().is_err());

    let tags = Array2::from_shape_fn((220, 2), |(row, _)| actual[row]);
    let tagged = LabelScores::new(
        &tags,
        &Array2::from_shape_fn((220, 2), |(row, _)| scores[row]),
    )?;
    let pooled = tagged.micro().unwrap();
    close(pooled.roc_auc(), ranking.roc_auc());
    refused(pooled.roc_auc_interval(0.95), "not independent");
    assert!(pooled.guaranteed_threshold(Guarantee::recall(0.5)).is_err());

    let mut merged = ranking.at_threshold(0.0)?;
    merged.merge(&merged.at_prevalence(0.5)?)?;
    for counts in [
        merged,
        pooled.top_k(50)?,
        LabelCounts::new(&tags, &tags)?.micro(),
        ConfusionMatrix::new(&actual, &actual)?
            .micro()
            .at_prevalence(0.5)?,
    ] {
        refused(counts.interval(Rate::Recall, 0.95), "independent rows");
    }
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn aucs_of_real_scores_are_covered() -> Result<(), Error> {
    use counterweight::pipeline::{Classifier, Learner, Logistic, Training};

    for (name, rare) in [("mammography", "1"), ("page-blocks", "2"), ("german", "2")] {
        let data = crate::common::data_set(name);
        let y: Vec<bool> = data.y.iter().map(|label| label == rare).collect();
        let scores = |columns: usize| {
            let x = data.x.slice(ndarray::s![.., ..columns]);
            let model = Logistic::new().fit(&Training::new(x, &y)?)?;
            Ok::<_, Error>(model.probabilities(x)?.column(1).to_vec())
        };
        let models = [scores(data.x.ncols())?, scores(4)?];
        let truth = AucComparison::new(&y, &models[0], &models[1], &true)?;
        let sides =
            [false, true].map(|side| Vec::from_iter((0..y.len()).filter(|&row| y[row] == side)));
        let mut rng = rng(3);
        for positives in [5, 10, 20, 50] {
            let actual: Vec<bool> = (0..positives + 300).map(|row| row < positives).collect();
            let mut covered = [0; 2];
            for _ in 0..1000 {
                let from = actual.iter().map(|&side| &sides[usize::from(side)]);
                let rows = Vec::from_iter(from.map(|side| side[rng.random_range(0..side.len())]));
                let [first, second] =
                    [0, 1].map(|model| Vec::from_iter(rows.iter().map(|&row| models[model][row])));
                let auc = Ranking::new(&actual, &first, &true)?.roc_auc_interval(0.95);
                let difference =
                    AucComparison::new(&actual, &first, &second, &true)?.interval(0.95);
                covered[0] += covers(auc, truth.first());
                covered[1] += covers(difference, truth.difference());
            }
            assert_level((name, positives), &covered, 1000);
        }
    }
    Ok(())
}
