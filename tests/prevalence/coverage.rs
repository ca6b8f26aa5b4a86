//! Simulations: intervals cover the truth, and the mixture test errs as often as it says.

use counterweight::calibration::Isotonic;
use counterweight::prevalence::{
    AdjustedCount, MaximumLikelihood, MixtureTest, Prevalence, SoftAdjustedCount,
};
use rayon::prelude::*;

use super::gaussian::{USUAL, most_probable, new_rows, one_rare, posteriors, validation};

/// The percentage of seeds for which each outcome holds.
fn percentages<const N: usize>(runs: u64, outcomes: impl Fn(u64) -> [bool; N] + Sync) -> [f64; N] {
    let all: Vec<_> = (0..runs).into_par_iter().map(&outcomes).collect();
    std::array::from_fn(|at| 100.0 * all.iter().filter(|run| run[at]).count() as f64 / runs as f64)
}

/// Whether the hard and the soft interval cover class 0, and whether the mixture test rejects.
fn run(shares: &[f64], separation: f64, rows: usize, seed: u64) -> [bool; 3] {
    let (actual, p) = validation(shares.len(), 1_000, separation, seed);
    let new = new_rows(shares, rows, separation, seed);
    let hard = AdjustedCount::fit(&actual, &most_probable(&p))
        .unwrap()
        .estimate(&most_probable(&new));
    let soft = SoftAdjustedCount::fit(&actual, &p).unwrap().estimate(&new);
    let [hard, soft] = [hard, soft].map(|found| {
        found
            .unwrap()
            .interval(&0, 0.95)
            .unwrap()
            .contains(shares[0])
    });
    [
        hard,
        soft,
        MixtureTest::new()
            .test(&actual, &p, &new)
            .unwrap()
            .p_value()
            < 0.05,
    ]
}

#[test]
fn at_ten_percent_the_stated_levels_hold() {
    let found = percentages(1_000, |seed| run(&[0.1, 0.9], USUAL, 20_000, seed));
    let [hard, soft, rejected] = found;
    assert!(
        (93.0..=97.0).contains(&hard) && (93.0..=97.0).contains(&soft),
        "{found:?}"
    );
    assert!((3.0..=7.0).contains(&rejected), "{found:?}");
}

#[test]
fn rare_and_absent_classes_and_strong_and_weak_models_keep_the_levels() {
    for (classes, share, separation) in [
        (2, 0.001, USUAL),
        (2, 0.0, USUAL),
        (2, 0.01, 2.5),
        (2, 0.01, 4.0),
        (2, 0.3, 0.2),
        (10, 0.01, USUAL),
        (10, 0.3, 3.0),
    ] {
        let found = percentages(200, |seed| {
            run(&one_rare(classes, share), separation, 2_000, seed)
        });
        let [hard, soft, rejected] = found;
        assert!(
            hard.min(soft) >= 91.0 && rejected <= 9.0,
            "{found:?} for {classes}, {share}, {separation}"
        );
    }
}

#[test]
fn the_likelihood_interval_covers_whatever_the_calibration() {
    let prior = Prevalence::uniform(0..2).unwrap();
    for share in [0.01, 0.1] {
        let found = percentages(300, |seed| {
            let (actual, p) = validation(2, 400, USUAL, seed);
            let new = new_rows(&[share, 1.0 - share], 2_000, USUAL, seed);
            // True, too sure, too timid, and leaning one way.
            [(1.0, 1.0), (3.0, 1.0), (0.5, 1.0), (1.0, 2.0)].map(|(power, lean)| {
                let bend = |p: f64| 1.0 / (1.0 + (1.0 / p - 1.0).powf(power) / lean);
                let [p, new] = [&p, &new].map(|p| p.column(0).mapv(bend));
                let found = MaximumLikelihood::new().estimate_binary(&new, &prior, &0);
                let interval = found
                    .unwrap()
                    .interval_binary(&0, &actual, &p, 0.95)
                    .unwrap();
                interval.contains(share)
            })
        });
        assert!(found.iter().all(|&covers| covers >= 93.0), "{found:?}");
    }
}

#[test]
fn the_likelihood_interval_covers_on_a_flexible_calibrators_own_rows() {
    let actual: Vec<usize> = (0..1_000).map(|row| usize::from(row >= 100)).collect();
    let prior = Prevalence::from_labels(&actual).unwrap();
    let found = percentages(300, |seed| {
        let said = posteriors(&actual, 2, USUAL, seed + 1_000);
        let isotonic = Isotonic::fit(&actual, said.column(0), &0).unwrap();
        let p = isotonic.apply(said.column(0)).unwrap();
        [0.01, 0.1, 0.4].map(|share| {
            let new = new_rows(&[share, 1.0 - share], 3_000, USUAL, seed);
            let new = isotonic.apply(new.column(0)).unwrap();
            let found = MaximumLikelihood::new().estimate_binary(&new, &prior, &0);
            let interval = found.unwrap().interval_binary(&0, &actual, &p, 0.95);
            interval.unwrap().contains(share)
        })
    });
    assert!(found.iter().all(|&covers| covers >= 93.0), "{found:?}");
}

#[test]
fn clear_changes_within_a_class_are_rejected() {
    let found = percentages(100, |seed| {
        let (actual, p) = validation(2, 1_000, USUAL, seed);
        [0.6 * USUAL, 1.4 * USUAL].map(|separation| {
            let new = new_rows(&[0.1, 0.9], 20_000, separation, seed);
            MixtureTest::new()
                .test(&actual, &p, &new)
                .unwrap()
                .p_value()
                < 0.05
        })
    });
    assert!(found.iter().all(|&rejected| rejected >= 98.0), "{found:?}");
}

#[test]
fn tiny_validation_classes_raise_few_false_alarms() {
    for sizes in [&[11, 1_380][..], &[48, 26, 17, 12, 7, 2, 1, 1]] {
        let classes = sizes.len();
        let actual: Vec<usize> = (0..classes).flat_map(|k| vec![k; sizes[k]]).collect();
        let [rejected] = percentages(300, |seed| {
            let p = posteriors(&actual, classes, 1.5, seed + 1_000);
            let new = new_rows(&one_rare(classes, 0.3), 500, 1.5, seed);
            [MixtureTest::new()
                .test(&actual, &p, &new)
                .unwrap()
                .p_value()
                < 0.05]
        });
        assert!(rejected <= 9.0, "{rejected}% for {sizes:?}");
    }
}
