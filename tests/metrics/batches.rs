//! Metrics that start empty, take batches, merge and are saved.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::*;
use proptest::prelude::*;
use rand::RngExt;
use serde_json::json;

use super::sample::{close, sample};
use crate::common::{assert_stored, cases, gaussian, refusal, rng};

/// Calibrated probabilities and their outcomes. The logits are `center` + `spread` × z + `tails` × z⁵
/// for normal z.
fn calibrated(rows: usize, center: f64, spread: f64, tails: f64) -> (Vec<bool>, Vec<f64>) {
    let mut rng = rng(1);
    let logits = gaussian(rows, 1, 0)
        .into_iter()
        .map(|z| center + spread * z + tails * z.powi(5));
    logits
        .map(|z| 1.0 / (1.0 + (-z).exp()))
        .map(|p| (rng.random_bool(p), p))
        .collect()
}

fn tally(actual: &[bool], p: &[f64]) -> ScoreTally {
    let mut tally = ScoreTally::new();
    tally.add(actual, p, &true).unwrap();
    tally
}

#[test]
fn the_bounds_hold_the_auc_and_are_close_for_any_spread() -> Result<(), Error> {
    let mut samples = Vec::from(
        [
            (-4.0, 1.5, 0.0),
            (-3.0, 0.001, 0.0),
            (0.0, 50.0, 0.0),
            (-3.0, 1.0, 1.0),
        ]
        .map(|(center, spread, tails)| calibrated(30_000, center, spread, tails)),
    );
    // Miscalibrated towards either end.
    let (actual, p) = samples[0].clone();
    samples.push((actual.clone(), p.iter().map(|p| p * 1e-40).collect()));
    samples.push((actual, p.iter().map(|p| 1.0 - (1.0 - p) * 1e-8).collect()));
    for (actual, p) in samples {
        let (tally, exact) = (tally(&actual, &p), roc_auc(&actual, &p, &true)?);
        let (low, high) = tally.roc_auc_bounds()?;
        assert!(
            low <= exact && exact <= high && high - low < 0.001,
            "{low} {exact} {high}"
        );
        close(tally.ranking()?.roc_auc(), low.midpoint(high));
    }
    Ok(())
}

#[test]
fn a_spike_among_wide_tails_has_wider_bounds_that_still_hold() -> Result<(), Error> {
    let (actual, p) = calibrated(30_000, -3.0, 0.0, 2.0);
    let (low, high) = tally(&actual, &p).roc_auc_bounds()?;
    assert!((low..=high).contains(&roc_auc(&actual, &p, &true)?) && high - low < 0.02);
    Ok(())
}

#[test]
fn a_tally_is_exact_at_its_edges() -> Result<(), Error> {
    let (actual, p) = calibrated(5000, 0.0, 9.0, 0.0);
    let (binned, exact) = (
        tally(&actual, &p).ranking()?,
        Ranking::new(&actual, &p, &true)?,
    );
    assert!(binned.thresholds().len() < exact.thresholds().len());
    for (threshold, counts) in binned.thresholds().step_by(37) {
        assert_eq!(exact.at_threshold(threshold)?, counts);
    }
    for threshold in (0..=1024).step_by(31).map(|step| f64::from(step) / 1024.0) {
        assert_eq!(
            binned.at_threshold(threshold)?,
            exact.at_threshold(threshold)?
        );
    }

    // Few distinct values get a bin each, and `f32` ones meet a threshold as they do elsewhere.
    let rounded = Vec::from_iter(p.iter().map(|p| ((p * 100.0).round() / 100.0) as f32));
    let mut few = ScoreTally::new();
    few.add(&actual, &rounded, &true)?;
    let exact = Ranking::new(&actual, &rounded, &true)?;
    assert_eq!(few.ranking()?, exact);
    assert_eq!(few.ranking()?.at_threshold(0.7)?, exact.at_threshold(0.7)?);
    Ok(())
}

#[test]
fn a_tally_does_not_depend_on_order_or_batches() -> Result<(), Error> {
    // Enough rows in one batch for threads to share it.
    let (actual, p) = calibrated(540_000, -3.0, 2.0, 0.0);
    let whole = tally(&actual, &p);
    let (mut merged, mut added) = (ScoreTally::new(), tally(&[], &[]));
    for rows in [300_000..540_000, 0..1, 1..1, 900..300_000, 1..900] {
        merged.merge(&tally(&actual[rows.clone()], &p[rows.clone()]))?;
        added.add(&actual[rows.clone()], &p[rows], &true)?;
    }
    assert!(merged == whole && added == whole);
    assert_eq!(
        whole.positives() as usize,
        actual.iter().filter(|&&y| y).count()
    );
    let saved = postcard::to_extend(&whole, Vec::new()).unwrap();
    assert_eq!(postcard::from_bytes::<ScoreTally>(&saved).unwrap(), whole);
    Ok(())
}

#[test]
fn a_tally_refuses_without_changing() {
    let mut one_class = tally(&[false, false], &[0.0, 1.0]);
    assert!(matches!(one_class.ranking(), Err(Error::Undefined { .. })));
    assert!(matches!(
        ScoreTally::new().roc_auc_bounds(),
        Err(Error::Undefined { .. })
    ));
    let before = one_class.clone();
    let logits = one_class.add(&[true, true], &[0.5, -2.0], &true);
    assert!(matches!(logits, Err(Error::NotProbability { row: 1, .. })));
    assert!(matches!(
        one_class.add(&[true; 0], &[0.5], &true),
        Err(Error::LengthMismatch { .. })
    ));
    assert_eq!(one_class, before);

    let doubled = (0..60).try_for_each(|_| one_class.merge(&one_class.clone()));
    assert!(matches!(doubled, Err(Error::OutOfRange { .. })));
    assert_eq!((one_class.positives(), one_class.negatives()), (0, 1 << 53));
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn batches_add_up_to_the_whole(s in sample(), cut in 0..40_usize) {
        let (y, p, rows) = (&s.actual, &s.p, s.p.len());
        let w = Vec::from_iter(s.weights.iter().map(|weight| weight + 1.0));
        let flagged = Vec::from_iter(p.iter().map(|&p| p >= 0.5));
        let bins = || Binning::Uniform(4);
        let mut running = (Running::new(), Running::new(), Running::new(), Running::new());
        for part in [0..0, cut.min(rows)..rows, 0..cut.min(rows)] {
            let (y, p, w) = (&y[part.clone()], &p[part.clone()], &w[part.clone()]);
            running.0.add(BinaryCounts::from_scores(Weighted::counts(y, w), p, &true, 0.5))?;
            running.1.add(ConfusionMatrix::new(Weighted::counts(y, w), &flagged[part]))?;
            running.2.add(Losses::binary(Weighted::counts(y, w), p, &true))?;
            running.3.add(Reliability::new(Weighted::counts(y, w), p, &true, bins()))?;
        }
        prop_assert_eq!(running.0.get(), Some(&BinaryCounts::from_scores(Weighted::counts(y, &w), p, &true, 0.5)?));
        prop_assert_eq!(running.1.get(), Some(&ConfusionMatrix::new(Weighted::counts(y, &w), &flagged)?));

        let (merged, whole) = (running.2.get().unwrap(), Losses::binary(Weighted::counts(y, &w), p, &true)?);
        close(merged.log_loss(), whole.log_loss());
        close(merged.clipped_log_loss(), whole.clipped_log_loss());
        close(merged.balanced().unwrap().brier_score(), whole.balanced().unwrap().brier_score());

        let (merged, whole) = (running.3.get().unwrap(), Reliability::new(Weighted::counts(y, &w), p, &true, bins())?);
        prop_assert_eq!(merged.bins().len(), whole.bins().len());
        for (a, b) in merged.bins().iter().zip(whole.bins()) {
            prop_assert_eq!((a.lower(), a.mass(), a.observed()), (b.lower(), b.mass(), b.observed()));
            close(a.predicted(), b.predicted());
        }
    }
}

#[test]
fn only_a_batch_with_no_rows_is_passed_over() -> Result<(), Error> {
    let (no_labels, none) = ([0; 0], [0.0; 0]);
    let mut losses = Running::new();
    losses.add(Losses::binary(&no_labels, &none, &1))?;
    for uneven in [
        Losses::binary(&no_labels, &[0.5], &1),
        Losses::binary(Weighted::counts(&no_labels, &none), &[0.5], &1),
        Losses::binary(Weighted::counts(&no_labels, &[1.0]), &none, &1),
    ] {
        assert!(matches!(
            losses.add(uneven),
            Err(Error::LengthMismatch { .. })
        ));
    }
    assert_eq!(losses.get(), None);

    losses.add(Losses::binary(&[1], &[0.5], &1))?;
    let three = ClassScores::new(&[0], &ndarray::array![[0.5, 0.25, 0.25]], 0..3)
        .map(|scores| scores.losses());
    assert!(matches!(losses.add(three), Err(Error::ClassCount { .. })));
    Ok(())
}

#[test]
fn only_the_same_fixed_bins_merge() -> Result<(), Error> {
    let of = |binning| Reliability::new(&[0, 1], &[0.2, 0.7], &1, binning);
    of(Binning::Uniform(2))?.merge(&of(Binning::Edges(vec![0.5]))?)?;
    assert!(
        of(Binning::Uniform(2))?
            .merge(&of(Binning::Uniform(3))?)
            .is_err()
    );
    assert!(
        of(Binning::Quantile(2))?
            .merge(&of(Binning::Quantile(2))?)
            .is_err()
    );
    Ok(())
}

#[test]
fn they_are_stored() -> Result<(), Error> {
    let (actual, p) = ([false, true, true, false], [0.0, 0.0, 0.75, 0.5]);
    assert_stored("score_tally", &tally(&actual, &p));
    let zero = 900_u64 << 52;
    for bins in [
        json!([[1, 1, 1]]),
        json!([[u64::MAX, 1, 1]]),
        json!([[zero, 0, 0]]),
        json!([[zero, 1, 0], [zero, 0, 1]]),
    ] {
        assert!(refusal::<ScoreTally>("score_tally", "bins", bins).contains("`bins`"));
    }
    assert!(refusal::<ScoreTally>("score_tally", "shift", json!(64)).contains("`shift`"));

    assert_stored("losses", &Losses::binary(&[0, 1], &[0.0, 0.0], &1)?);
    for classes in [
        json!([]),
        json!([[1.0, -1.0, 0.0, 0.0]]),
        json!([[-1.0, 0.0, 0.0, 0.0]]),
    ] {
        assert!(refusal::<Losses>("losses", "classes", classes).contains("`classes`"));
    }

    let reliability = Reliability::new(&actual, &p, &true, Binning::Uniform(4))?;
    assert_stored("reliability", &reliability);
    let mut loaded: Reliability = serde_json::from_value(json!(reliability)).unwrap();
    loaded.merge(&reliability)?;
    assert_eq!(loaded.bins()[0].mass(), 4.0);
    assert!(
        refusal::<Reliability>("reliability", "edges", json!(["0.5", "1.0"])).contains("`bins`")
    );
    assert!(refusal::<Reliability>("reliability", "edges", json!([])).contains("`edges`"));
    assert!(refusal::<Reliability>("reliability", "bins", json!([])).contains("`bins`"));

    let mut running = Running::new();
    assert_eq!(json!(running), json!({"version": 1, "value": null}));
    running.add(BinaryCounts::new(1.0, 2.0, 3.0, 4.0))?;
    assert_stored("running", &running);
    // TOML leaves out a value that is `None`.
    crate::common::assert_round_trips(&Running::<Losses>::new());
    let by_quantile = Reliability::new(&actual, &p, &true, Binning::Quantile(2))?;
    crate::common::assert_round_trips(&by_quantile);
    Ok(())
}
