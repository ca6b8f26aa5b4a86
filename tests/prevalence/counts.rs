//! Class counts, prevalence, column order and the baselines.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::prevalence::{ClassCounts, ClassifyAndCount, Prevalence, sort_columns};
use ndarray::{Axis, array};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_close, gaussian, repeats};
use crate::common;

proptest! {
    #![proptest_config(common::cases(128))]

    #[test]
    fn prevalence_is_the_count_over_the_total(labels in vec(0..6_u8, 1..60)) {
        for layout in common::vector_layouts(&labels) {
            let counts = ClassCounts::from_labels(&layout)?;
            let prevalence = Prevalence::from_labels(&layout)?;
            prop_assert!(counts.classes().is_sorted());
            for class in 0..6 {
                let rows = labels.iter().filter(|&&label| label == class).count();
                prop_assert_eq!(counts.get(&class), rows);
                let share = (rows > 0).then(|| rows as f64 / labels.len() as f64);
                prop_assert_eq!(prevalence.get(&class), share);
            }
        }
    }

    #[test]
    fn merged_chunks_equal_the_whole(first in vec(0..4_u8, 1..20), second in vec(2..7_u8, 1..20)) {
        let mut merged = ClassCounts::from_labels(&first)?;
        merged.merge(&ClassCounts::from_labels(&second)?)?;
        prop_assert_eq!(merged, ClassCounts::from_labels(&[first, second].concat())?);
    }

    #[test]
    fn integer_weights_equal_repeated_rows(rows in vec((0..4_u8, 1..5_usize), 1..30)) {
        let (labels, weights): (Vec<u8>, Vec<f32>) = rows.iter().map(|&(y, n)| (y, n as f32)).unzip();
        let repeated: Vec<u8> = rows.iter().flat_map(|&(y, n)| vec![y; n]).collect();
        prop_assert_eq!(
            Prevalence::from_labels(Weighted::counts(&labels, &weights))?,
            Prevalence::from_labels(&repeated)?
        );
    }
}

#[test]
fn counts_summarise_themselves() {
    let counts = ClassCounts::new([("ok".to_owned(), 95), ("fraud".to_owned(), 5)]).unwrap();
    assert_eq!((counts.get("fraud"), counts.total()), (5, 100));
    assert_eq!([counts.minority(), counts.majority()], ["fraud", "ok"]);
    assert_eq!(
        counts.to_string(),
        "class    rows   share\n\
         \"fraud\"     5  0.0500\n\
         \"ok\"       95  0.9500\n\
         total     100\n\
         imbalance ratio 19.0 to 1"
    );
    let with_empty = ClassCounts::new([(0, 0), (1, 4), (2, 4)]).unwrap();
    assert_eq!(
        (with_empty.imbalance_ratio(), with_empty.majority()),
        (None, &1)
    );
}

#[test]
fn an_overflowing_merge_changes_nothing() {
    let full = ClassCounts::new([(0, usize::MAX)]).unwrap();
    let mut counts = full.clone();
    let error = counts.merge(&ClassCounts::new([(1, 1)]).unwrap());
    assert!(matches!(error, Err(Error::OutOfRange { .. })));
    assert_eq!(counts, full);
}

#[test]
fn a_hundred_thousand_classes_are_counted() {
    let labels: Vec<u32> = (0..200_000).map(|row| row * 7 % 100_000).collect();
    let counts = ClassCounts::from_labels(&labels).unwrap();
    assert_eq!(counts.counts(), vec![2; 100_000]);
}

#[test]
fn stated_shares_are_sorted_and_renormalised() {
    let stated = Prevalence::new([('c', 0.33), ('a', 0.33), ('b', 0.33)]).unwrap();
    let uniform = Prevalence::uniform(['b', 'c', 'a']).unwrap();
    assert_eq!([stated.classes(), uniform.classes()], [['a', 'b', 'c']; 2]);
    assert_close(stated.shares(), uniform.shares(), 1e-15);

    let error = |shares: [(u8, f64); 2]| Prevalence::new(shares).unwrap_err();
    assert!(matches!(
        error([(0, 0.5), (1, 0.4)]),
        Error::NotNormalized { .. }
    ));
    assert!(matches!(
        error([(0, 5.0), (1, 95.0)]),
        Error::InvalidParameter { .. }
    ));
    assert!(matches!(
        error([(0, 0.5), (0, 0.5)]),
        Error::DuplicateClass { .. }
    ));
}

#[test]
fn a_row_without_weight_keeps_its_class() {
    let found = Prevalence::from_labels(Weighted::counts(&[0, 0, 1], &[1.0, 2.0, 0.0])).unwrap();
    assert_eq!(found.shares(), [1.0, 0.0]);
}

#[test]
fn the_exact_interval_never_covers_too_little() {
    let rows = 30;
    for share in (1..100).map(|percent| f64::from(percent) / 100.0) {
        let (mut chance, mut covered) = ((1.0 - share).powi(rows as i32), 0.0);
        for hits in 0..=rows {
            let counts = ClassCounts::new([(true, hits), (false, rows - hits)]).unwrap();
            if counts.exact_interval(&true, 0.9).unwrap().contains(share) {
                covered += chance;
            }
            chance *= (rows - hits) as f64 / (hits + 1) as f64 * share / (1.0 - share);
        }
        assert!(covered >= 0.9, "{covered} at {share}");
    }
}

#[test]
fn no_hits_in_very_many_rows_give_the_poisson_limit() {
    let counts = ClassCounts::new([(true, 0), (false, usize::MAX)]).unwrap();
    let upper = counts.exact_interval(&true, 0.95).unwrap().upper();
    assert_close(&[upper * usize::MAX as f64], &[40_f64.ln()], 1e-6);
}

#[test]
fn columns_are_sorted_in_any_layout() {
    for scores in common::layouts(&array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]]) {
        let sorted = sort_columns(&scores, ["b", "c", "a"]).unwrap();
        assert_eq!(sorted, array![[3.0, 1.0, 2.0], [6.0, 4.0, 5.0]]);
        let error = sort_columns(&scores, ["b", "a"]);
        assert!(matches!(error, Err(Error::ColumnMismatch { .. })));
    }
}

#[test]
fn the_class_list_names_the_columns() {
    let p = array![
        [1.0, 0.0, 0.0],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0]
    ];
    for count in [ClassifyAndCount::hard(), ClassifyAndCount::soft()] {
        let found = count.estimate(&p, ["ok", "fraud", "late"]).unwrap();
        let shares = ["ok", "fraud", "late"].map(|class| found.get(&class).unwrap());
        assert_close(&shares, &[3.0 / 6.0, 2.0 / 6.0, 1.0 / 6.0], 1e-15);
    }
}

#[test]
fn the_hard_count_gives_a_tie_to_the_first_column() {
    let found = ClassifyAndCount::hard().estimate(&array![[0.2, 0.4, 0.4]], [2, 1, 0]);
    assert_close(found.unwrap().shares(), &[0.0, 1.0, 0.0], 0.002);
}

#[test]
fn weighted_baselines_equal_repeated_rows() {
    let p = gaussian::new_rows(&[0.2, 0.3, 0.5], 50, 1.0, 1);
    let (weights, rows) = repeats(50);
    for count in [ClassifyAndCount::hard(), ClassifyAndCount::soft()] {
        assert_close(
            count
                .estimate(Weighted::counts(&p, &weights), 0..3)
                .unwrap()
                .shares(),
            count
                .estimate(&p.select(Axis(0), &rows), 0..3)
                .unwrap()
                .shares(),
            1e-14,
        );
    }
}

#[test]
fn an_interval_contains_its_ends_and_nothing_beyond() {
    let counts = ClassCounts::new([(0, 20), (1, 80)]).unwrap();
    let interval = counts.wilson_interval(&0, 0.95).unwrap();
    let (lower, upper) = (interval.lower(), interval.upper());
    let values = [lower.next_down(), lower, upper, upper.next_up(), f64::NAN];
    let found = values.map(|value| interval.contains(value));
    assert_eq!(found, [false, true, true, false, false]);
}

#[test]
fn wilsons_upper_end_keeps_its_digits_for_a_very_rare_class() {
    let counts = ClassCounts::new([(0, 1), (1, 999_999_999)]).unwrap();
    let (z, rows) = (1.959963984540054_f64, 1e9);
    let reach = z * (1.0 - 1.0 / rows + z * z / 4.0).sqrt();
    let expected = (1.0 + z * z / 2.0 + reach) / (rows + z * z);
    let upper = counts.wilson_interval(&0, 0.95).unwrap().upper();
    assert_close(&[upper / expected], &[1.0], 1e-12);
}

#[test]
fn the_exact_lower_end_without_misses_is_a_root_of_the_tail() {
    let counts = ClassCounts::new([(0, 10), (1, 0)]).unwrap();
    for level in [0.01, 0.5, 0.95] {
        let lower = counts.exact_interval(&0, level).unwrap().lower();
        assert_close(&[lower.powi(10)], &[(1.0 - level) / 2.0], 1e-12);
    }
}
