use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, ConfusionMatrix};
use proptest::prelude::*;

use super::sample::{all_close, cells, close, sample};
use crate::common::cases;

fn counts([tp, fp, fn_, tn]: [f64; 4]) -> BinaryCounts {
    BinaryCounts::new(tp, fp, fn_, tn).unwrap()
}

#[test]
fn worked_example_at_any_scale() {
    for scale in [1.0, 5e-324, 1e-200, 1e298] {
        let c = counts([6.0, 4.0, 2.0, 28.0].map(|count| count * scale));
        close(c.prevalence(), 0.2);
        close(c.flagged_rate(), 0.25);
        close(c.accuracy(), 0.85);
        close(c.recall(), 0.75);
        close(c.specificity(), 0.875);
        close(c.false_positive_rate(), 0.125);
        close(c.false_negative_rate(), 0.25);
        close(c.precision(), 0.6);
        close(c.npv(), 28.0 / 30.0);
        close(c.lift(), 3.0);
        close(c.f1(), 12.0 / 18.0);
        close(c.f_beta(2.0).unwrap(), 30.0 / 42.0);
        close(c.f_beta(1e200).unwrap(), 0.75);
        close(c.f_beta(1e-200).unwrap(), 0.6);
        close(c.balanced_accuracy(), 0.8125);
        close(c.adjusted_balanced_accuracy(), 0.625);
        close(c.g_mean(), 0.65625_f64.sqrt());
        close(c.index_balanced_accuracy(0.1).unwrap(), 0.9875 * 0.65625);
        close(c.mcc(), 160.0 / 76800_f64.sqrt());
        close(c.kappa(), 0.2 / 0.35);
    }
}

#[test]
fn undefined_is_not_zero() {
    let none_flagged = counts([0.0, 0.0, 2.0, 8.0]);
    assert_eq!(none_flagged.precision(), None);
    assert_eq!((none_flagged.mcc(), none_flagged.lift()), (None, None));
    assert_eq!(
        (none_flagged.f1(), none_flagged.kappa()),
        (Some(0.0), Some(0.0))
    );

    let all_negative = BinaryCounts::from_decisions(&["ok"], &[false], &"fraud").unwrap();
    assert_eq!((all_negative.recall(), all_negative.f1()), (None, None));
    assert_eq!(all_negative.f_beta(2.0).unwrap(), None);
    assert_eq!(all_negative.balanced_accuracy(), None);
    assert_eq!((all_negative.g_mean(), all_negative.kappa()), (None, None));
    assert!(all_negative.at_prevalence(0.1).is_err());
    assert_eq!(all_negative.at_prevalence(0.0).unwrap(), all_negative);
}

#[test]
fn restating_follows_bayes_rule() {
    let deployed = counts([90.0, 5.0, 10.0, 95.0]).at_prevalence(0.01).unwrap();
    all_close(&cells(deployed), &[1.8, 9.9, 0.2, 188.1]);
    close(deployed.precision(), 0.009 / (0.009 + 0.0495));
}

#[test]
fn bad_arguments_are_named() {
    let c = counts([1.0; 4]);
    for (result, name) in [
        (
            BinaryCounts::new(1.0, -1.0, 0.0, 0.0).err(),
            "false_positives",
        ),
        (BinaryCounts::new(0.0, 0.0, 0.0, 0.0).err(), "counts"),
        (
            BinaryCounts::from_scores(&[1], &[0.5], &1, f64::NAN).err(),
            "threshold",
        ),
        (c.f_beta(0.0).err(), "beta"),
        (c.index_balanced_accuracy(1.5).err(), "alpha"),
        (c.at_prevalence(5.0).err(), "share"),
    ] {
        assert!(
            matches!(result, Some(Error::InvalidParameter { argument, .. }) if argument == name)
        );
    }
}

#[test]
fn a_failed_merge_changes_nothing() {
    let huge = counts([1e307, 0.0, 0.0, 0.0]);
    let mut merged = huge;
    assert!(merged.merge(&huge).is_err());
    assert_eq!(merged, huge);
}

#[test]
fn prints_a_table() {
    let expected = "\
actual    flagged  not flagged
positive        6         2.50
negative        4           28";
    assert_eq!(format!("{:.2}", counts([6.0, 4.0, 2.5, 28.0])), expected);
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn every_way_to_count_agrees(s in sample()) {
        let (y, w, expected) = (&s.actual, &s.weights, s.counts(0.5));
        let flags: Vec<bool> = s.p.iter().map(|&p| p >= 0.5).collect();
        assert_eq!(BinaryCounts::from_scores(Weighted::counts(y, w), &s.p, &true, 0.5)?, expected);
        assert_eq!(BinaryCounts::from_decisions(Weighted::counts(y, w), &flags, &true)?, expected);
        assert_eq!(ConfusionMatrix::new(Weighted::counts(y, w), &flags)?.class(&true)?, expected);

        let r = s.repeated();
        let mut merged = BinaryCounts::from_scores(&r.actual[..2], &r.p[..2], &true, 0.5)?;
        merged.merge(&BinaryCounts::from_scores(&r.actual[2..], &r.p[2..], &true, 0.5)?)?;
        assert_eq!(merged, expected);
    }
}
