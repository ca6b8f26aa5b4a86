use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{Binning, ClassScores, Losses, Reliability};
use ndarray::{Array2, array};
use proptest::prelude::*;

use super::sample::{all_close, close, sample};
use crate::common::{cases, layouts};

/// The edges, mean probability and observed share of each bin.
fn summary(reliability: &Reliability) -> Vec<f64> {
    let bins = reliability.bins().iter();
    bins.flat_map(|bin| [bin.lower(), bin.upper(), bin.predicted(), bin.observed()])
        .collect()
}

#[test]
fn ruling_out_the_actual_class_costs_infinitely() -> Result<(), Error> {
    let losses = Losses::binary(&[1, 0], &[0.0, 0.0], &1)?;
    assert_eq!(losses.log_loss(), f64::INFINITY);
    close(losses.clipped_log_loss(), -f64::EPSILON.ln() / 2.0);

    let ignored = Losses::binary(Weighted::counts(&[1, 0], &[0.0, 1.0]), &[0.0, 0.0], &1)?;
    assert_eq!(ignored.to_string(), "log loss 0.0000, Brier score 0.0000");
    assert_eq!(ignored.balanced(), None);
    Ok(())
}

#[test]
fn tiny_probabilities_keep_their_digits() -> Result<(), Error> {
    close(Losses::binary(&[0], &[1e-20], &1)?.log_loss() * 1e20, 1.0);
    close(
        Losses::binary(&[1], &[1e-300], &1)?.log_loss(),
        300.0 * 10_f64.ln(),
    );
    Ok(())
}

#[test]
fn rounded_rows_pass_and_logits_do_not() -> Result<(), Error> {
    let rounded = ClassScores::new(&[0], &array![[0.33_f32, 0.33, 0.33]], 0..3)?.losses();
    close(rounded.log_loss(), 3_f64.ln());
    let result = Losses::binary(&[0, 1], &[0.5, -2.0], &1);
    assert!(matches!(result, Err(Error::NotProbability { row: 1, .. })));
    let result = ClassScores::new(&[2], &array![[0.5, 0.5]], 0..2).map(|scores| scores.losses());
    assert!(matches!(result, Err(Error::UnknownClass { .. })));
    Ok(())
}

#[test]
fn bins_hold_their_upper_edge_and_empty_ones_are_left_out() -> Result<(), Error> {
    let bin = |binning| Reliability::new(&[0, 1, 1, 1], &[0.0, 0.3, 0.3, 1.0], &1, binning);
    let edges = bin(Binning::Edges(vec![0.3, 0.5]))?;
    all_close(
        &summary(&edges),
        &[0.0, 0.3, 0.2, 2.0 / 3.0, 0.5, 1.0, 1.0, 1.0],
    );
    close(edges.expected_calibration_error(), 0.35);
    let wilson = edges.bins()[1].interval(0.95)?;
    // scipy's `wilsoncc` for one hit in one row.
    close(wilson.lower(), 0.05462075552885204);
    for binning in [Binning::Uniform(10), Binning::Quantile(1000)] {
        let masses: Vec<f64> = bin(binning)?.bins().iter().map(|bin| bin.mass()).collect();
        assert_eq!(masses, [1.0, 2.0, 1.0]);
    }
    for binning in [
        Binning::Uniform(0),
        Binning::Quantile(usize::MAX),
        Binning::Edges(vec![0.5, 0.5]),
        Binning::Edges(vec![f64::NAN]),
        Binning::Edges(vec![10.0]),
    ] {
        assert!(matches!(bin(binning), Err(Error::InvalidParameter { .. })));
    }
    Ok(())
}

#[test]
fn the_top_class_is_binned_by_its_probability() -> Result<(), Error> {
    let proba = array![[0.4, 0.4, 0.2], [0.1, 0.2, 0.7], [0.9, 0.1, 0.0]];
    let (actual, halves) = ([1, 2, 1], || Binning::Uniform(2));
    for proba in layouts(&proba) {
        let plain = ClassScores::new(&actual, &proba, 0..3)?.reliability(halves())?;
        all_close(&summary(&plain), &[0.0, 0.5, 0.4, 0.0, 0.5, 1.0, 0.8, 0.5]);
        let weights = [0.0, 3.0, 1.0];
        let weighted = ClassScores::new(Weighted::counts(&actual, &weights), &proba, 0..3)?
            .reliability(halves())?;
        all_close(&summary(&weighted), &[0.5, 1.0, 0.75, 0.75]);
    }
    Ok(())
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn losses_match_their_definitions(s in sample()) {
        let r = s.repeated();
        let given = r.actual.iter().zip(&r.p).map(|(&y, &p)| if y { p } else { 1.0 - p });
        let mean = |loss: fn(f64) -> f64| given.clone().map(loss).sum::<f64>() / r.p.len() as f64;
        let expected = [mean(|p| -p.ln()), mean(|p| (1.0 - p).powi(2))];
        let both = |losses: &Losses| [losses.log_loss(), losses.brier_score()];
        let proba = Array2::from_shape_fn((s.p.len(), 2), |(row, k)| [1.0 - s.p[row], s.p[row]][k]);
        for scale in [1.0, 5e-324, 1e290] {
            let w = s.scaled(scale, scale).weights;
            all_close(&both(&Losses::binary(Weighted::counts(&s.actual, &w), &s.p, &true)?), &expected);
            all_close(&both(&ClassScores::new(Weighted::counts(&s.actual, &w), &proba, [false, true])?.losses()), &expected);
        }

        let equal = s.scaled(s.ranking().negatives(), s.ranking().positives()).weights;
        let balanced = Losses::binary(&r.actual, &r.p, &true)?.balanced().unwrap();
        all_close(&both(&balanced), &both(&Losses::binary(Weighted::counts(&s.actual, &equal), &s.p, &true)?));
    }

    #[test]
    fn binned_weights_equal_repeated_rows(s in sample(), bins in 1..12_usize) {
        let r = s.repeated();
        for binning in [Binning::Uniform(bins), Binning::Quantile(bins)] {
            let expected = Reliability::new(&r.actual, &r.p, &true, binning.clone())?;
            for scale in [1.0, 0.1, 5e-324, 1e290] {
                let w = s.scaled(scale, scale).weights;
                let found = Reliability::new(Weighted::counts(&s.actual, &w), &s.p, &true, binning.clone())?;
                all_close(&summary(&found), &summary(&expected));
                close(found.expected_calibration_error(), expected.expected_calibration_error());
            }
        }
    }
}
