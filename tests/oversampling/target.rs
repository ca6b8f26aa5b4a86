use counterweight::prevalence::Prevalence;
use counterweight::resampling::*;
use counterweight::{Error, Result};
use proptest::prelude::*;

use super::naive::{labels, members};
use crate::common;

fn sizes(y: &[usize], chosen: Selection<usize>) -> Vec<usize> {
    let kept = chosen.carry(y).unwrap().to_vec();
    let classes = chosen.counts_before().classes().iter();
    let sizes: Vec<usize> = classes.map(|class| members(&kept, class).len()).collect();
    assert_eq!(chosen.counts_after().counts(), sizes);
    sizes
}

fn over(before: &[usize], target: Target<usize>) -> Result<Vec<usize>> {
    let y = labels(before, 0);
    Ok(sizes(&y, RandomOver::new().target(target).indices(&y, 0)?))
}

fn under(before: &[usize], target: Target<usize>) -> Result<Vec<usize>> {
    let y = labels(before, 0);
    Ok(sizes(&y, RandomUnder::new().target(target).indices(&y, 0)?))
}

fn shares(shares: &[f64]) -> Target<usize> {
    Target::Prevalence(Prevalence::new(shares.iter().copied().enumerate()).unwrap())
}

#[test]
fn the_documented_table_holds() {
    for (target, grown, shrunk) in [
        (Target::Balance, [100, 100, 100], [10, 10, 10]),
        (Target::Ratio(0.5), [100, 60, 50], [20, 20, 10]),
        (shares(&[0.5, 0.3, 0.2]), [100, 60, 40], [25, 15, 10]),
    ] {
        assert_eq!(over(&[100, 60, 10], target.clone()).unwrap(), grown);
        assert_eq!(under(&[100, 60, 10], target).unwrap(), shrunk);
    }
}

#[test]
fn ratios_round_to_nearest_with_halves_up() {
    assert_eq!(over(&[100, 10], Target::Ratio(0.57)).unwrap(), [100, 57]);
    assert_eq!(over(&[10, 3, 2], Target::Ratio(0.5)).unwrap(), [10, 5, 5]);
    assert_eq!(under(&[100, 60], Target::Ratio(0.5)).unwrap(), [100, 60]);
    for hundredths in 1..=100 {
        let ratio = Target::Ratio(hundredths as f64 / 100.0);
        assert_eq!(
            over(&[50, 1], ratio.clone()).unwrap()[1],
            usize::div_ceil(hundredths, 2)
        );
        let nearest = (2 * 300 + hundredths) / (2 * hundredths);
        assert_eq!(under(&[400, 3], ratio).unwrap()[0], nearest);
    }
}

#[test]
fn counts_and_multipliers_leave_other_classes_alone() {
    let before = [20, 10, 5];
    assert_eq!(
        over(&before, Target::Counts(vec![(2, 7), (0, 21)])).unwrap(),
        [21, 10, 7]
    );
    assert_eq!(
        over(&before, Target::Multipliers(vec![(2, 2.5)])).unwrap(),
        [20, 10, 13]
    );
    assert_eq!(
        under(&before, Target::Multipliers(vec![(0, 0.26)])).unwrap(),
        [5, 10, 5]
    );
}

#[test]
fn a_bad_target_says_why() {
    let counts = |pairs: &[(usize, usize)]| Target::Counts(pairs.to_vec());
    let refused = |target| over(&[20, 10], target).unwrap_err();
    assert!(matches!(
        refused(counts(&[(1, 9)])),
        Error::UnreachableTarget {
            size: 10,
            target: 9,
            ..
        }
    ));
    assert!(matches!(
        refused(counts(&[(2, 9)])),
        Error::UnknownClass { .. }
    ));
    assert!(matches!(
        refused(counts(&[(1, 11), (1, 12)])),
        Error::DuplicateClass { .. }
    ));
    assert!(matches!(
        refused(counts(&[(1, usize::MAX)])),
        Error::TooLarge { .. }
    ));
    assert!(matches!(
        refused(shares(&[1.0, 0.0])),
        Error::ClassEmptied { .. }
    ));
    assert!(matches!(
        refused(shares(&[0.5, 0.3, 0.2])),
        Error::UnknownClass { .. }
    ));
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        for target in [Target::Ratio(bad), Target::Multipliers(vec![(1, bad)])] {
            assert!(matches!(refused(target), Error::InvalidParameter { .. }));
        }
    }
    assert!(matches!(
        refused(Target::Ratio(1.5)),
        Error::InvalidParameter { .. }
    ));
    assert!(matches!(
        over(&[20], Target::Balance),
        Err(Error::ClassCount { .. })
    ));
    assert!(matches!(
        under(&[20, 10], counts(&[(1, 11)])),
        Err(Error::UnreachableTarget { .. })
    ));
    assert!(matches!(
        under(&[20, 10], counts(&[(1, 0)])),
        Err(Error::ClassEmptied { .. })
    ));
}

proptest! {
    #![proptest_config(common::cases(200))]

    #[test]
    fn a_prevalence_is_met_with_the_least_change(
        classes in proptest::collection::vec((20..200_usize, 0.1..1.0), 2..5),
    ) {
        let (before, masses): (Vec<usize>, Vec<f64>) = classes.into_iter().unzip();
        let wanted: Vec<f64> = masses.iter().map(|m| m / masses.iter().sum::<f64>()).collect();
        for sample in [over, under] {
            let after = sample(&before, shares(&wanted)).unwrap();
            // Some class is untouched, and the others are in proportion to it.
            let fits = |fixed: usize| {
                let total = before[fixed] as f64 / wanted[fixed];
                after.iter().zip(&wanted).all(|(&n, share)| (n as f64 - total * share).abs() <= 0.5)
            };
            prop_assert!((0..before.len()).any(fits));
        }
    }
}

#[test]
fn a_multiplied_size_is_rounded_to_the_nearest_and_never_to_nothing() {
    let times = |first, second| {
        under(
            &[50, 50],
            Target::Multipliers(vec![(0, first), (1, second)]),
        )
    };
    // 14.5, which is a little less in floating point, and 10.45.
    assert_eq!(times(0.29, 0.209).unwrap(), [15, 10]);
    let message = times(0.001, 1.0).unwrap_err().to_string();
    assert!(message.contains("at least one row in the target"));
}

#[test]
fn a_class_without_rows_may_be_given_a_share_of_zero() {
    assert_eq!(over(&[6, 2], shares(&[0.5, 0.5, 0.0])).unwrap(), [6, 6]);
}
