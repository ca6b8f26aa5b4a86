//! The estimators on real data, behind a crude and badly calibrated model.

use counterweight::Result;
use counterweight::calibration::TemperatureScaling;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::pipeline::Policy;
use counterweight::prevalence::{
    ClassCounts, ClassifyAndCount, MaximumLikelihood, MixtureTest, Prevalence, SoftAdjustedCount,
};
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::common::{self, DataSet};

/// Deals each class's rows at random into three parts, so that a class of two is in the first two.
fn thirds(data: &DataSet, seed: u64) -> [Vec<usize>; 3] {
    let mut rng = common::rng(seed);
    let mut rows: Vec<usize> = (0..data.y.len()).collect();
    rows.sort_by_cached_key(|&row| (&data.y[row], rng.random::<u64>()));
    [0, 1, 2].map(|part| {
        let classes = rows.chunk_by(|&a, &b| data.y[a] == data.y[b]);
        classes
            .flat_map(|rows| rows.iter().skip(part).step_by(3))
            .copied()
            .collect()
    })
}

/// Probabilities for every row, from its distance to each class's mean on the `train` rows.
fn nearest_mean(data: &DataSet, classes: &[String], train: &[usize]) -> Array2<f64> {
    let x = &data.x / &(data.x.select(Axis(0), train).std_axis(Axis(0), 0.0) + 1e-3);
    let mut p = Array2::zeros((x.nrows(), classes.len()));
    for (mut column, class) in p.columns_mut().into_iter().zip(classes) {
        let rows: Vec<usize> = train
            .iter()
            .copied()
            .filter(|&row| &data.y[row] == class)
            .collect();
        let mean = x.select(Axis(0), &rows).mean_axis(Axis(0)).unwrap();
        column.assign(&(-(&x - &mean).pow2().sum_axis(Axis(1)).sqrt()).exp());
    }
    &p / &p.sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn counts_match_the_published_class_sizes() -> Result<()> {
    let sizes = [
        (32, 4142),
        (2, 143),
        (300, 700),
        (260, 10923),
        (28, 4913),
        (415, 1072),
    ];
    for (data, expected) in common::data_sets().zip(sizes) {
        let counts = ClassCounts::from_labels(&data.y)?;
        let found = (counts.get(counts.minority()), counts.get(counts.majority()));
        assert_eq!(found, expected, "{}", data.name);
    }
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_changed_class_mix_is_recovered() -> Result<()> {
    const SEEDS: u64 = 20;
    for data in common::data_sets() {
        let classes = ClassCounts::from_labels(&data.y)?.classes().to_vec();
        let (mut covered, mut rejected, mut errors) = (0, 0, [0.0; 3]);
        for seed in 0..SEEDS {
            let [train, held_out, mut rows] = thirds(&data, seed);
            let p = nearest_mean(&data, &classes, &train);
            let (actual, validation) = (
                data.y.select(Axis(0), &held_out),
                p.select(Axis(0), &held_out),
            );
            let counts = ClassCounts::from_labels(&actual)?;
            let common = counts.majority();
            let mut rng = common::rng(!seed);
            rows.retain(|&row| &data.y[row] != common || rng.random_bool(0.3));
            let new = p.select(Axis(0), &rows);
            let truth = Prevalence::from_labels(&data.y.select(Axis(0), &rows))?
                .get(common)
                .unwrap();

            let naive = ClassifyAndCount::soft().estimate(&new, classes.clone())?;
            let soft = SoftAdjustedCount::fit(&actual, &validation)?.estimate(&new)?;
            let calibrator = TemperatureScaling::new().fit(&actual, &validation)?;
            let likelihood = MaximumLikelihood::new()
                .estimate(&calibrator.apply(&new)?, &counts.prevalence())?;
            for (error, found) in
                errors
                    .iter_mut()
                    .zip([&naive, soft.prevalence(), likelihood.prevalence()])
            {
                *error += (found.get(common).unwrap() - truth).abs() / SEEDS as f64;
            }
            covered += u64::from(soft.interval(common, 0.95)?.contains(truth));
            rejected += u64::from(
                MixtureTest::new()
                    .test(&actual, &validation, &new)?
                    .p_value()
                    < 0.05,
            );
        }
        let report = format!(
            "{}: {covered} covered, {rejected} rejected, errors {errors:.3?}",
            data.name
        );
        println!("{report}");
        assert!(covered >= 17 && rejected <= 4, "{report}");
        // On satimage the mean probability happens to lie close to the truth.
        let to_beat = if data.name == "satimage" {
            0.02
        } else {
            errors[0]
        };
        assert!(errors[1].max(errors[2]) < to_beat, "{report}");
    }
    Ok(())
}

/// Gaussian naive Bayes, fitted on the `train` rows: each row's probability of being positive.
fn naive_bayes(x: &Array2<f64>, y: &[bool], train: &[usize]) -> Array1<f64> {
    let [negative, positive] = [false, true].map(|class| {
        let rows = Vec::from_iter(train.iter().copied().filter(|&row| y[row] == class));
        let own = x.select(Axis(0), &rows);
        let (mean, variance) = (
            own.mean_axis(Axis(0)).unwrap(),
            own.var_axis(Axis(0), 0.0) + 1e-9,
        );
        let surprise = (x - &mean).pow2() / &variance + variance.ln();
        (rows.len() as f64).ln() - surprise.sum_axis(Axis(1)) / 2.0
    });
    (1.0 + (negative - positive).exp()).recip()
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn the_likelihood_interval_covers_behind_naive_bayes() -> Result<()> {
    const SEEDS: u64 = 200;
    let data = common::data_set("page-blocks");
    let counts = ClassCounts::from_labels(&data.y)?;
    let y = Vec::from_iter(data.y.iter().map(|class| class != counts.majority()));
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(19.0))?;
    let (mut covered, mut width) = ([0; 3], [0.0; 3]);
    for seed in 0..SEEDS {
        let [train, second, third] = thirds(&data, seed);
        let scores = naive_bayes(&data.x, &y, &train);
        // Held-out and new rows are independent draws from the other two thirds.
        let (rest, rng) = ([second, third].concat(), &mut common::rng(!seed));
        let held_out = Vec::from_iter((0..1800).map(|_| *rest.choose(rng).unwrap()));
        let actual = Vec::from_iter(held_out.iter().map(|&row| y[row]));
        let policy = Policy::fit(&actual, &scores.select(Axis(0), &held_out), &true, costs)?;
        let p = |rows: &[usize]| policy.probabilities(&scores.select(Axis(0), rows));
        let labelled = p(&held_out)?;
        let (positives, negatives): (Vec<_>, Vec<_>) = rest.iter().partition(|&&row| y[row]);
        for (at, share) in [0.01, 0.1, 0.4].into_iter().enumerate() {
            let row = |_| {
                let class = if rng.random_bool(share) {
                    &positives
                } else {
                    &negatives
                };
                *class.choose(rng).unwrap()
            };
            let new = p(&Vec::from_iter((0..5000).map(row)))?;
            let found =
                MaximumLikelihood::new().estimate_binary(&new, policy.prevalence(), &true)?;
            let interval = found.interval_binary(&true, &actual, &labelled, 0.95)?;
            covered[at] += u64::from(interval.contains(share));
            width[at] += (interval.upper() - interval.lower()) / SEEDS as f64;
        }
    }
    println!("{covered:?} of {SEEDS} covered, with a width of {width:.4?}");
    assert!(covered.iter().all(|covered| 100 * covered >= 93 * SEEDS));
    Ok(())
}
