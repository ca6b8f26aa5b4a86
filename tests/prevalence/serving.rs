//! A policy that follows a monitor's prevalence is no worse off than one left alone.

use counterweight::Result;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::pipeline::{Classifier, Learner, Logistic, Policy, Training};
use counterweight::prevalence::Monitor;
use ndarray::Axis;
use rand::seq::{IndexedRandom, SliceRandom};

use super::monitor::{draw, fitted, histogram, on_histograms};
use crate::common;

/// Labels and scores.
type Rows = (Vec<bool>, Vec<f64>);

struct Served {
    policy: Policy<bool>,
    monitor: Monitor<bool>,
    costs: BinaryCosts,
}

impl Served {
    fn new((actual, said): &Rows, miss: f64) -> Result<Self> {
        let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(miss))?;
        Ok(Self {
            policy: Policy::fit(actual, said, &true, costs)?,
            monitor: Monitor::fit(actual, said, &true)?,
            costs,
        })
    }

    /// The cost of following the monitor through the batches, over that of ignoring it. It has
    /// seen `first` before them.
    fn relative_cost(&self, first: &[f64], batches: &[Rows], restarts: bool) -> Result<f64> {
        let (mut monitor, mut totals) = (self.monitor.clone(), [0.0; 2]);
        monitor.update(first)?;
        for (actual, said) in batches {
            let moved = self.policy.at_prevalence(&monitor.prevalence())?;
            for (total, policy) in totals.iter_mut().zip([&moved, &self.policy]) {
                let cost = self
                    .costs
                    .realized_cost(actual, &policy.decide(said)?, &true)?;
                *total += cost.total();
            }
            if monitor.update(said)?.drifted() && restarts {
                monitor.restart();
            }
        }
        Ok(totals[0] / totals[1])
    }
}

#[test]
fn a_small_first_batch_leaves_the_policy_alone() -> Result<()> {
    let rng = &mut common::rng(1);
    let served = Served::new(&draw(rng, 10_000, 0.025, 0.8), 19.0)?;
    let later = [draw(rng, 5000, 0.025, 0.8)];
    let mut worst = 0.0_f64;
    for _ in 0..100 {
        let first = draw(rng, 100, 0.025, 0.8).1;
        worst = worst.max(served.relative_cost(&first, &later, false)?);
    }
    assert!(worst <= 1.05, "{worst}");
    Ok(())
}

#[test]
fn negatives_that_wander_leave_the_policy_alone() -> Result<()> {
    let rng = &mut common::rng(2);
    let served = Served::new(&draw(rng, 20_000, 0.025, 0.8), 19.0)?;
    for (moved, restarts) in [(1.2, false), (0.5, false), (1.2, true), (0.5, true)] {
        let days = Vec::from_iter((0..20).map(|_| draw(rng, 1000, 0.025, moved)));
        let cost = served.relative_cost(&[], &days, restarts)?;
        assert!(cost <= 1.05, "{cost} after a move to {moved}");
    }
    Ok(())
}

#[test]
fn a_real_change_of_mix_is_followed_and_pays() -> Result<()> {
    let rng = &mut common::rng(3);
    let served = Served::new(&draw(rng, 20_000, 0.05, 0.0), 19.0)?;
    for share in [0.005, 0.3] {
        let days = Vec::from_iter((0..20).map(|_| draw(rng, 1000, share, 0.0)));
        let cost = served.relative_cost(&[], &days, false)?;
        assert!(cost <= 0.75, "{cost} at {share}");
    }
    Ok(())
}

#[test]
fn a_share_lost_in_the_noise_is_not_taken_for_none() -> Result<()> {
    let mut worst = 0.0_f64;
    for seed in 0..20 {
        let rng = &mut common::rng(seed);
        let served = Served::new(&draw(rng, 1000, 0.5, 0.8), 1000.0)?;
        let first = draw(rng, 16_000, 0.01, 0.8).1;
        let later = [draw(rng, 5000, 0.01, 0.8)];
        worst = worst.max(served.relative_cost(&first, &later, false)?);
    }
    assert!(worst <= 1.05, "{worst}");
    Ok(())
}

#[test]
fn the_mix_leaves_the_references_by_degrees_and_returns_on_drift() -> Result<()> {
    let share = |monitor: &Monitor<String>| monitor.prevalence().get("fraud").unwrap();
    let mut shares = Vec::new();
    for high in (440..=1000).step_by(10) {
        let mut monitor = on_histograms();
        let estimate = monitor
            .update(&histogram(1600 - high, 400, high))?
            .prevalence();
        assert!((0.2 - 1e-12..=estimate.max(0.2) + 1e-12).contains(&share(&monitor)));
        shares.push(share(&monitor));
        if high == 1000 {
            assert!((share(&monitor) - estimate).abs() < 1e-12);
            monitor.update(&histogram(0, 1000, 0))?;
            assert!(monitor.update(&histogram(4000, 2000, 4000))?.drifted());
            assert!((share(&monitor) - 0.2).abs() < 1e-12);
        }
    }
    assert!(shares[..10].iter().all(|share| (share - 0.2).abs() < 1e-12));
    let is_gentle = |pair: &[f64]| (0.0..0.03).contains(&(pair[1] - pair[0]));
    assert!(shares.windows(2).all(is_gentle), "{shares:?}");
    Ok(())
}

#[test]
fn identical_scores_alarm_before_a_block_is_full() -> Result<()> {
    let rng = &mut common::rng(4);
    let mut monitor = fitted(rng, 2000);
    for _ in 0..2 {
        for (score, batch) in [(0.999, 999), (0.999, 1), (0.5, 37), (0.0, 100)] {
            let mut monitor = monitor.clone();
            for batch in [score; 999].chunks(batch) {
                monitor.update(batch)?;
            }
            assert!(monitor.status().drifted(), "{score} in batches of {batch}");
        }
        assert!(!monitor.update(&draw(rng, 5000, 0.1, 0.0).1)?.drifted());
    }
    let mut endless = monitor.window(1_000_000_000_000)?;
    assert!(endless.update(&[0.999; 999])?.drifted());
    Ok(())
}

#[test]
fn small_batches_and_restarts_seldom_alarm() -> Result<()> {
    let mut alarms = 0;
    for seed in 0..100 {
        let rng = &mut common::rng(seed);
        let (mut monitor, mut drifted) = (fitted(rng, 300), false);
        for share in [0.002, 0.1, 0.9] {
            for batch in draw(rng, 700, share, 0.0).1.chunks(7) {
                drifted |= monitor.update(batch)?.drifted();
            }
            monitor.restart();
        }
        alarms += usize::from(drifted);
    }
    assert!(alarms <= 5, "{alarms}");
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn on_flights_the_policy_is_no_worse_for_the_monitor() -> Result<()> {
    let (x, y) = crate::common::raw::flights();
    let day = |row: usize| x[[row, 0]];
    let (mut early, late): (Vec<_>, Vec<_>) = (0..y.len()).partition(|&row| day(row) <= 243.0);
    let rng = &mut common::rng(1);
    early.shuffle(rng);
    let (train, rest) = early.split_at(30_000);
    let (held_out, rest) = rest.split_at(30_000);
    let labels = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| y[row]));
    let logistic = Logistic::new().categorical_columns(&[13, 14, 15]);
    let model = logistic.fit(&Training::new(&x.select(Axis(0), train), &labels(train))?)?;
    let p = model.probabilities(x.view())?;
    let take = |rows: &[usize]| (labels(rows), rows.iter().map(|&row| p[[row, 1]]).collect());
    let served = Served::new(&take(held_out), 19.0)?;

    let (unchanged, mut costs) = ([take(&rest[..20_000])], vec![0.0_f64]);
    for _ in 0..100 {
        let first = take(&Vec::from_iter(rest.sample(rng, 100).copied())).1;
        costs[0] = costs[0].max(served.relative_cost(&first, &unchanged, false)?);
    }
    let days = Vec::from_iter(late.chunk_by(|&a, &b| day(a) == day(b)).map(take));
    for restarts in [false, true] {
        costs.push(served.relative_cost(&[], &days, restarts)?);
    }
    for month in days.chunks_exact(30) {
        costs.push(served.relative_cost(&[], month, false)?);
    }
    println!("first batch, four months, with restarts, each month: {costs:.3?}");
    assert!(costs.iter().all(|&cost| cost <= 1.05), "{costs:?}");
    Ok(())
}
