//! The monitor of a served model. `examples/monitor.rs` measures its rates on full-length streams.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{Logistic, Pipeline, Policy};
use counterweight::prevalence::{Monitor, Prevalence};
use counterweight::{Error, Result};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus as Rng;
use serde_json::json;

use crate::common;

/// Uncalibrated scores of two logistic classes with a standard deviation of 1, which lie 2 apart
/// once the negatives have `moved` by 0.
pub(super) fn draw(rng: &mut Rng, rows: usize, share: f64, moved: f64) -> (Vec<bool>, Vec<f64>) {
    let factors = [moved, 2.0].map(|mean| (1.8138 * mean).exp());
    let row = |_| {
        let (is_positive, u) = (rng.random::<f64>() < share, rng.random::<f64>());
        let mass = u * factors[usize::from(is_positive)];
        (is_positive, mass / (mass + 1.0 - u))
    };
    (0..rows).map(row).unzip()
}

pub(super) fn fitted(rng: &mut Rng, rows: usize) -> Monitor<bool> {
    let (actual, said) = draw(rng, rows, 0.1, 0.0);
    Monitor::fit(&actual, &said, &true).unwrap()
}

pub(super) fn histogram(low: usize, middle: usize, high: usize) -> Vec<f64> {
    [vec![0.25; low], vec![0.5; middle], vec![0.75; high]].concat()
}

/// A fifth of either class scores in the middle.
pub(super) fn on_histograms() -> Monitor<String> {
    let actual = [vec!["ok".to_owned(); 400], vec!["fraud".to_owned(); 100]].concat();
    let said = [histogram(280, 80, 40), histogram(10, 20, 70)].concat();
    Monitor::fit(&actual, &said, "fraud").unwrap()
}

#[test]
fn a_moving_mix_seldom_alarms_and_its_interval_covers() -> Result<()> {
    let (mut alarms, mut covered) = (0, 0);
    for seed in 0..60 {
        let rng = &mut common::rng(seed);
        let mut monitor = fitted(rng, 600).window(1600)?;
        for (rows, share) in [
            (900, 0.002),
            (30, 0.9),
            (600, 0.5),
            (100, 0.02),
            (1600, 0.2),
        ] {
            for batch in draw(rng, rows, share, 0.0).1.chunks(400) {
                monitor.update(batch)?;
            }
        }
        alarms += usize::from(monitor.status().drifted());
        covered += usize::from(monitor.status().interval(0.95)?.contains(0.2));
    }
    assert!(alarms <= 3 && covered >= 53, "{alarms} {covered}");
    Ok(())
}

#[test]
fn a_moved_class_is_seen_after_a_long_quiet_time_until_a_restart() -> Result<()> {
    for (seed, moved) in [(1, 0.5), (2, -0.5)] {
        let rng = &mut common::rng(seed);
        let mut monitor = fitted(rng, 5000);
        for _ in 0..35 {
            assert!(!monitor.update(&draw(rng, 1000, 0.1, 0.0).1)?.drifted());
        }
        let mut saved = serde_json::to_value(&monitor).unwrap();
        assert!(saved.to_string().len() < 5000);
        saved["looks"] = json!(1_000_000);
        let mut monitor: Monitor<bool> = serde_json::from_value(saved).unwrap();
        for _ in 0..20 {
            monitor.update(&draw(rng, 1000, 0.1, moved).1)?;
        }
        let usual = draw(rng, 1000, 0.1, 0.0).1;
        assert!(monitor.update(&usual)?.drifted());
        monitor.restart();
        let status = monitor.update(&usual)?;
        assert_eq!((status.drifted(), status.rows()), (false, 1000));
    }
    Ok(())
}

#[test]
fn the_prevalence_follows_a_change_whatever_the_batches() -> Result<()> {
    for (batches, copies) in [(400, 1), (20, 20), (3, 134), (1, 400)] {
        let mut monitor = on_histograms();
        monitor.update(&histogram(32_000, 10_000, 8000))?;
        assert_abs_diff_eq!(monitor.status().prevalence(), 0.1, epsilon = 0.01);
        for _ in 0..batches {
            monitor.update(&histogram(20 * copies, 10 * copies, 20 * copies))?;
        }
        let status = monitor.update(&[0.0_f32; 0])?;
        assert_abs_diff_eq!(status.prevalence(), 0.5, epsilon = 0.005);
        assert_eq!(status.rows(), if batches == 1 { 20_000 } else { 16_000 });
        assert!(!status.drifted());
    }
    Ok(())
}

#[test]
fn the_prevalence_starts_at_the_references_and_is_never_0_or_1() -> Result<()> {
    let unused = on_histograms();
    let expected = "prevalence 0.20 (95% interval 0.00 to 1.00) in 0 rows; no drift seen";
    assert_eq!(format!("{:.2}", unused.status()), expected);
    for batch in [
        histogram(50, 0, 0),
        histogram(14_000, 4000, 2000),
        histogram(0, 0, 20_000),
    ] {
        let mut monitor = unused.clone();
        let share = monitor.update(&batch)?.prevalence();
        assert!((1e-5..1.0 - 1e-5).contains(&share), "{share}");
        let followed = monitor.prevalence().get("fraud").unwrap();
        assert!(
            (share.min(0.2)..=share.max(0.2)).contains(&followed),
            "{followed}"
        );
    }
    Ok(())
}

#[test]
fn the_expected_counts_are_those_that_labels_then_show() -> Result<()> {
    let rng = &mut common::rng(3);
    let (actual, said) = draw(rng, 20_000, 0.1, 0.0);
    let mut monitor = Monitor::fit(&actual, &said, &true)?;
    let (new_actual, new) = draw(rng, 20_000, 0.3, 0.0);
    let status = monitor.update(&new)?;
    let cells = |c: BinaryCounts| [c.true_positives(), c.false_positives(), c.false_negatives()];
    for threshold in [f64::NEG_INFINITY, 0.2, 0.8, 0.95, 0.99, 2.0] {
        let reference = BinaryCounts::from_scores(&actual, &said, &true, threshold)?;
        let restated = cells(reference.at_prevalence(status.prevalence())?);
        let seen = cells(BinaryCounts::from_scores(
            &new_actual,
            &new,
            &true,
            threshold,
        )?);
        let expected = cells(status.expected(threshold, 20_000)?);
        assert_relative_eq!(
            expected[..],
            restated[..],
            epsilon = 1e-6,
            max_relative = 0.05
        );
        // Three standard deviations. A positive row of the reference stands for three new ones.
        let noise = |count: f64| 3.0 * (count * (1.0 + 3.0)).sqrt();
        let close = |(expected, seen): (&f64, f64)| (expected - seen).abs() <= noise(*expected);
        assert!(
            expected.iter().zip(seen).all(close),
            "{expected:?} {seen:?}"
        );
    }
    let promise = counterweight::metrics::Guarantee::recall(0.9);
    let policy = Policy::fit(&actual, &said, &true, promise)?;
    let moved = policy.at_prevalence(&monitor.prevalence())?;
    assert_abs_diff_eq!(
        moved.probabilities(&new)?.sum() / 20_000.0,
        0.3,
        epsilon = 0.02
    );
    Ok(())
}

#[test]
fn tied_scores_are_flagged_together_in_either_float_type() -> Result<()> {
    // A forest's votes: most rows tie at 0.7, amid too many other values to keep.
    let score = |row: usize| {
        if row % 4 > 1 {
            0.7
        } else {
            row as f32 / 1000.0
        }
    };
    let actual: Vec<bool> = (0..1000).map(|row| row % 2 == 0).collect();
    let said: Vec<f32> = (0..1000).map(score).collect();
    let status = Monitor::fit(&actual, &said, &true)?.status();
    for threshold in [0.7, 0.7001] {
        let seen = BinaryCounts::from_scores(&actual, &said, &true, threshold)?;
        assert_abs_diff_eq!(
            status.expected(threshold, 1000)?.flagged(),
            seen.flagged(),
            epsilon = 1.0
        );
    }
    Ok(())
}

#[test]
fn faults_are_named_and_change_nothing() {
    let fit = |actual: &[u8], said: &[f64]| Monitor::fit(actual, said, &1).unwrap_err();
    let said = [0.1, 0.5, 0.9];
    assert!(matches!(fit(&[0, 1, 2], &said), Error::ClassCount { .. }));
    assert!(matches!(fit(&[0, 2, 2], &said), Error::UnknownClass { .. }));
    assert!(matches!(fit(&[0, 1], &said), Error::LengthMismatch { .. }));
    assert!(matches!(
        fit(&[0, 1, 1], &[0.0, 1.0, 1.0]),
        Error::Undefined { .. }
    ));

    let mut monitor = on_histograms();
    let error = monitor.update(&[0.5, f64::NAN]).unwrap_err();
    assert!(matches!(error, Error::NotProbability { row: 1, .. }));
    assert_eq!(monitor, on_histograms());
    assert!(monitor.status().expected(f64::NAN, 1).is_err());
    assert!(monitor.clone().window(159).is_err());
    assert!(monitor.window(1_000_000_000_001).is_err());
}

#[test]
fn it_is_stored_with_its_running_state_and_checked_on_loading() -> Result<()> {
    let mut monitor = on_histograms();
    monitor.update(&histogram(640, 200, 160))?;
    monitor.update(&histogram(3, 2, 1))?;
    common::assert_stored("monitor", &monitor);
    for (field, value) in [
        ("classes", json!(["fraud"])),
        ("positive", json!(2)),
        ("cuts", json!([0.6, 0.4])),
        ("cuts", json!([0.5])),
        ("reference", json!([[280, 0, 120], [10, 0, 90]])),
        ("reference", json!([[280, 120], [10, 90]])),
        ("knots", json!([])),
        ("knots", json!([["0.5", [401, 0, 400, 100]]])),
        ("units", json!(["0.3", "1.0"])),
        ("mix", json!(["0.0", "1.0"])),
        ("fallback", json!("1.0")),
        ("window", json!(0)),
        ("open", json!([1])),
        ("blocks", json!([[0, 0, 0]])),
        ("blocks", json!([[1, 1, 1], [1, 1, 1]])),
    ] {
        let message = common::refusal::<Monitor<String>>("monitor", field, value);
        assert!(message.contains(&format!("`{field}`")), "{message}");
    }
    Ok(())
}

#[test]
fn a_score_on_the_edge_of_a_bin_stays_in_it_when_loaded() -> Result<()> {
    let rng = &mut common::rng(5);
    for _ in 0..10 {
        let (actual, said) = draw(rng, 200, 0.3, 0.0);
        let mut sorted = said.clone();
        sorted.sort_by(f64::total_cmp);
        let edges = Vec::from_iter(sorted.windows(2).map(|pair| pair[0].midpoint(pair[1])));
        let monitor = Monitor::fit(&actual, &said, &true)?;
        let expected = monitor.clone().update(&edges)?;
        for (format, mut loaded) in common::round_trips(&monitor) {
            assert_eq!(loaded.update(&edges)?, expected, "{format:?}");
        }
    }
    Ok(())
}

#[test]
fn one_of_version_1_goes_on_in_mid_stream() -> Result<()> {
    let mut saved = common::fixture("stored/v1/monitor.json");
    let mut loaded: Monitor<String> = serde_json::from_value(saved.clone()).unwrap();
    let mut monitor = on_histograms();
    monitor.update(&histogram(640, 200, 160))?;
    monitor.update(&histogram(3, 2, 1))?;
    assert_eq!(loaded, monitor);
    let status = loaded.update(&histogram(637, 198, 159))?;
    assert_eq!((status.rows(), status.drifted()), (2000, false));

    saved["window"] = json!(u64::MAX);
    let mut endless: Monitor<String> = serde_json::from_value(saved).unwrap();
    assert!(endless.update(&histogram(0, 999, 0))?.drifted());
    Ok(())
}

#[test]
fn the_monitor_of_a_fitted_takes_rows_and_falls_back_on_its_prevalence() -> Result<()> {
    let (y, said) = draw(&mut common::rng(6), 3000, 0.1, 0.0);
    let x = ndarray::Array2::from_shape_fn((3000, 1), |(row, _)| said[row]);
    let pipeline = Pipeline::new(Logistic::new()).balanced_weights();
    let mut fitted = pipeline.fit_binary(&x, &y, &true, Guarantee::recall(0.8), 1)?;
    fitted.set_prevalence(&Prevalence::new([(false, 0.75), (true, 0.25)])?)?;

    let fresh = fitted.monitor().unwrap();
    let loaded = common::round_trips(&fresh)
        .into_iter()
        .map(|(_, loaded)| loaded);
    for mut monitor in loaded.chain([fresh.clone()]) {
        let error = monitor.update(&fitted.probabilities(&x)?).unwrap_err();
        assert!(error.to_string().contains("`Fitted::observe`"), "{error}");
        assert_eq!(monitor, fresh);
        assert!(!fitted.observe(&mut monitor, &x)?.drifted());
        assert_abs_diff_eq!(monitor.prevalence().shares()[1], 0.1, epsilon = 0.05);
        assert!(fitted.observe(&mut monitor, &(&x * 0.0 + 0.7))?.drifted());
        assert_eq!(monitor.prevalence().shares(), [0.75, 0.25]);
    }

    let scores = fitted.scores(&x)?;
    let mut own = Monitor::fit(&y, &scores, &true)?;
    assert_eq!(fitted.observe(&mut own.clone(), &x)?, own.update(&scores)?);
    Ok(())
}
