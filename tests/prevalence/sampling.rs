//! Estimates, intervals, tests and monitors from weighted rows.

use counterweight::data::Weighted;
use counterweight::prevalence::{
    AdjustedCount, MaximumLikelihood, MixtureTest, Monitor, Prevalence, SoftAdjustedCount,
};
use counterweight::{Error, Interval, Result};
use ndarray::Axis;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus as Rng;

use super::gaussian::{self, most_probable};
use super::monitor::{draw, histogram};
use super::{assert_close, ends, repeats};
use crate::common;

/// A row's chance of being kept, from its label, its score and a uniform number.
type Chance = fn(bool, f64, f64) -> f64;

const UNRELATED: Chance = |_, _, u| 0.02 + 0.5 * u * u;
const BY_CLASS: Chance = |is_positive, _, _| if is_positive { 1.0 } else { 0.1 };
const HIGH_SCORES: Chance = |_, score, _| if score > 0.8 { 1.0 } else { 0.05 };
const LOW_SCORES: Chance = |_, score, _| if score > 0.8 { 0.1 } else { 0.5 };
const MISTAKES: Chance = |is_positive, score, _| (f64::from(is_positive) - score).abs().max(0.05);

#[derive(Clone, Default)]
struct Rows {
    actual: Vec<bool>,
    scores: Vec<f64>,
    weights: Vec<f64>,
}

impl Rows {
    fn kept(rng: &mut Rng, share: f64, moved: f64, chance: Chance) -> Self {
        let (actual, scores) = draw(rng, 2500, share, moved);
        let mut rows = Self::default();
        for (is_positive, score) in actual.into_iter().zip(scores) {
            let chance = chance(is_positive, score, rng.random());
            if rng.random_bool(chance) {
                rows.actual.push(is_positive);
                rows.scores.push(score);
                rows.weights.push(chance.recip());
            }
        }
        rows
    }

    fn times(mut self, factor: f64) -> Self {
        self.weights.iter_mut().for_each(|weight| *weight *= factor);
        self
    }

    fn labels(&self) -> Weighted<'_, bool> {
        Weighted::sampled(&self.actual, &self.weights)
    }

    fn flags(&self) -> Vec<bool> {
        self.scores.iter().map(|&score| score > 0.8).collect()
    }
}

/// The hard, the soft and the likelihood interval, and the mixture test's p-value.
fn infer(known: &Rows, new: &Rows) -> Result<([Interval; 3], f64)> {
    let (labels, scores) = (known.labels(), Weighted::sampled(&new.scores, &new.weights));
    let hard = AdjustedCount::fit(labels, &known.flags())?
        .estimate(Weighted::sampled(&new.flags(), &new.weights))?;
    let soft = SoftAdjustedCount::fit_binary(labels, &known.scores, &true)?
        .estimate_binary(scores, &true)?;
    let prior = Prevalence::new([(false, 0.15), (true, 0.85)])?;
    let likeliest = MaximumLikelihood::new().estimate_binary(scores, &prior, &true)?;
    let intervals = [
        hard.interval(&true, 0.95)?,
        soft.interval(&true, 0.95)?,
        likeliest.interval_binary(&true, labels, &known.scores, 0.95)?,
    ];
    let fit = MixtureTest::new().test_binary(labels, &known.scores, scores, &true)?;
    Ok((intervals, fit.p_value()))
}

fn width(interval: Interval) -> f64 {
    interval.upper() - interval.lower()
}

#[test]
fn sampled_rows_give_valid_intervals_and_tests() -> Result<()> {
    const RUNS: usize = 300;
    let rng = &mut common::rng(1);
    for (name, labelled, served, share) in [
        ("unrelated", UNRELATED, UNRELATED, 0.2),
        ("by class", BY_CLASS, LOW_SCORES, 0.2),
        ("high scores", HIGH_SCORES, HIGH_SCORES, 0.5),
        ("low scores", LOW_SCORES, LOW_SCORES, 0.05),
        ("mistakes", MISTAKES, HIGH_SCORES, 0.2),
    ] {
        let (mut covered, mut widths, mut rejected) = ([0; 3], [0.0; 3], [0; 2]);
        for _ in 0..RUNS {
            let known = Rows::kept(rng, 0.15, 0.0, labelled);
            let (intervals, p_value) = infer(&known, &Rows::kept(rng, share, 0.0, served))?;
            for (at, interval) in intervals.into_iter().enumerate() {
                covered[at] += usize::from(interval.contains(share));
                widths[at] += width(interval) / RUNS as f64;
            }
            rejected[0] += usize::from(p_value < 0.05);
            let moved = Rows::kept(rng, share, -1.0, served);
            rejected[1] += usize::from(infer(&known, &moved)?.1 < 0.05);
        }
        let report = format!("{name}: {covered:?} {widths:.2?} {rejected:?} of {RUNS}");
        println!("{report}");
        assert!(covered.iter().all(|&n| 100 * n >= 93 * RUNS), "{report}");
        assert!(widths[1] < 0.5, "{report}");
        assert!(100 * rejected[0] <= 6 * RUNS, "{report}");
        assert!(2 * rejected[1] > RUNS, "{report}");
    }
    Ok(())
}

#[test]
fn three_classes_sampled_by_score_are_covered() -> Result<()> {
    let (rng, mut covered) = (&mut common::rng(2), [0; 2]);
    for seed in 0..200 {
        let (actual, known) = gaussian::validation(3, 900, 1.5, seed);
        let new = gaussian::new_rows(&[0.1, 0.3, 0.6], 900, 1.5, seed);
        // A row that was not kept has no weight.
        let [w, new_w] = [&known, &new].map(|p| {
            let chances = p.column(0).mapv(|p| p.max(0.1));
            chances.mapv(|chance| f64::from(rng.random_bool(chance)) / chance)
        });
        let labels = Weighted::sampled(&actual, &w);
        let hard = AdjustedCount::fit(labels, &most_probable(&known))?
            .estimate(Weighted::sampled(&most_probable(&new), &new_w))?;
        let soft =
            SoftAdjustedCount::fit(labels, &known)?.estimate(Weighted::sampled(&new, &new_w))?;
        for (covered, found) in covered.iter_mut().zip([hard, soft]) {
            *covered += usize::from(found.interval(&1, 0.95)?.contains(0.3));
        }
    }
    println!("three classes: {covered:?} of 200");
    assert!(covered.iter().all(|&n| n >= 186), "{covered:?}");
    Ok(())
}

#[test]
fn a_sampled_reference_seldom_alarms_and_its_interval_covers() -> Result<()> {
    let rng = &mut common::rng(3);
    for chance in [UNRELATED, BY_CLASS, HIGH_SCORES, LOW_SCORES, MISTAKES] {
        let (mut covered, mut alarms) = (0, [0; 2]);
        for _ in 0..200 {
            let known = Rows::kept(rng, 0.15, 0.0, chance);
            let mut monitor = Monitor::fit(known.labels(), &known.scores, &true)?.window(2000)?;
            monitor.update(&draw(rng, 2000, 0.6, 0.0).1)?;
            let status = monitor.update(&draw(rng, 2000, 0.1, 0.0).1)?;
            covered += usize::from(status.interval(0.95)?.contains(0.1));
            alarms[0] += usize::from(status.drifted());
            alarms[1] += usize::from(monitor.update(&draw(rng, 2000, 0.1, -1.5).1)?.drifted());
        }
        println!("monitor: {covered} {alarms:?} of 200");
        assert!(covered >= 186 && alarms[0] <= 10 && alarms[1] > 150);
    }
    Ok(())
}

#[test]
fn the_scale_of_sampling_weights_changes_nothing() -> Result<()> {
    let rng = &mut common::rng(4);
    let [known, new] = [MISTAKES, UNRELATED].map(|chance| Rows::kept(rng, 0.2, 0.0, chance));
    let figures = |factor: f64| -> Result<Vec<f64>> {
        let (known, new) = (known.clone().times(factor), new.clone().times(1.0 / factor));
        let (intervals, p_value) = infer(&known, &new)?;
        let mut monitor = Monitor::fit(known.labels(), &known.scores, &true)?;
        let status = monitor.update(&new.scores)?;
        let rest = [
            p_value,
            monitor.prevalence().shares()[1],
            status.expected(0.7, 1)?.flagged(),
        ];
        let intervals = intervals.into_iter().chain([status.interval(0.95)?]);
        Ok(intervals.flat_map(ends).chain(rest).collect())
    };
    for factor in [1e-200, 0.003, 7.0, 1e200] {
        assert_close(&figures(factor)?, &figures(1.0)?, 1e-7);
    }
    Ok(())
}

#[test]
fn weights_that_depend_only_on_the_class_leave_the_intervals_of_the_rows_seen() -> Result<()> {
    let rng = &mut common::rng(5);
    let known = Rows::kept(rng, 0.15, 0.0, BY_CLASS);
    let new = Rows::kept(rng, 0.3, 0.0, |_, _, _| 0.25);
    let ([hard, soft, _], p_value) = infer(&known, &new)?;
    let plain = AdjustedCount::fit(&known.actual, &known.flags())?.estimate(&new.flags())?;
    assert_close(&ends(hard), &ends(plain.interval(&true, 0.95)?), 1e-9);
    let plain = SoftAdjustedCount::fit_binary(&known.actual, &known.scores, &true)?
        .estimate_binary(&new.scores, &true)?;
    assert_close(&ends(soft), &ends(plain.interval(&true, 0.95)?), 1e-9);
    let plain = MixtureTest::new().test_binary(&known.actual, &known.scores, &new.scores, &true)?;
    assert_close(&[p_value], &[plain.p_value()], 1e-7);

    // The monitor starts at the share in the population, and not at that in the sample.
    let monitor = Monitor::fit(known.labels(), &known.scores, &true)?;
    let population = Prevalence::from_labels(known.labels())?;
    assert_close(monitor.prevalence().shares(), population.shares(), 1e-12);
    assert_close(
        &[monitor.status().prevalence()],
        &population.shares()[1..],
        1e-6,
    );
    Ok(())
}

#[test]
fn an_audit_that_finds_no_miss_does_not_prove_a_perfect_recall() -> Result<()> {
    let actual = [vec![true; 100], vec![false; 200]].concat();
    let flagged = [vec![true; 200], vec![false; 100]].concat();
    let weights = [vec![1.0; 200], vec![100.0; 100]].concat();
    // One miss among the audited rows would halve the recall, and so double the estimate.
    let found = AdjustedCount::fit(Weighted::sampled(&actual, &weights), &flagged)?
        .estimate(Weighted::counts(&[true, false], &[2e4, 8e4]))?
        .interval(&true, 0.95)?;
    assert!(found.contains(2.0 * found.estimate()), "{found}");
    Ok(())
}

#[test]
fn a_counted_reference_is_its_rows_repeated() -> Result<()> {
    let (actual, scores) = draw(&mut common::rng(6), 500, 0.3, 0.0);
    let (weights, rows) = repeats(500);
    let counted = Monitor::fit(Weighted::counts(&actual, &weights), &scores, &true)?;
    let actual = ndarray::aview1(&actual).select(Axis(0), &rows);
    let scores = ndarray::aview1(&scores).select(Axis(0), &rows);
    assert_eq!(counted, Monitor::fit(&actual, &scores, &true)?);

    let vast = vec![1e20; actual.len()];
    let error = Monitor::fit(Weighted::counts(&actual, &vast), &scores, &true).unwrap_err();
    assert!(matches!(error, Error::OutOfRange { .. }), "{error}");
    Ok(())
}

#[test]
fn a_weighted_monitor_is_saved_whole() -> Result<()> {
    let known = Rows::kept(&mut common::rng(7), 0.15, 0.0, MISTAKES);
    for labels in [
        known.labels(),
        Weighted::counts(&known.actual, &known.weights),
    ] {
        let mut monitor = Monitor::fit(labels, &known.scores, &true)?;
        monitor.update(&histogram(5, 3, 2))?;
        for (format, loaded) in common::round_trips(&monitor) {
            assert_eq!(loaded, monitor, "{format:?}");
        }
    }
    Ok(())
}
