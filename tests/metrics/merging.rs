//! A confusion matrix that is merged from many batches, against one of all the rows.

use std::collections::BTreeMap;

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{ConfusionMatrix, Rate, Running};
use counterweight::prevalence::Prevalence;
use ndarray::array;
use rand::RngExt;

use super::sample::close;
use crate::common::{rng, round_trips};

const ROWS: usize = 6000;
const BATCH: usize = 20;

/// Actual and predicted classes with a long tail, so that new classes keep arriving, and weights.
fn long_tail() -> (Vec<u32>, Vec<u32>, Vec<f64>) {
    let mut rng = rng(1);
    let mut class = || (rng.random::<f64>().powi(4) * 900.0) as u32 * 37 % 900;
    let (actual, predicted) = (0..ROWS).map(|_| (class(), class())).unzip();
    let weights = (0..ROWS).map(|_| rng.random_range(0.1..3.0)).collect();
    (actual, predicted, weights)
}

/// Merges the batches, and reads the sum after every `period` of them.
fn merged(
    period: usize,
    batch: impl Fn(std::ops::Range<usize>) -> Result<ConfusionMatrix<u32>, Error>,
) -> ConfusionMatrix<u32> {
    let mut running = Running::new();
    for (at, start) in (0..ROWS).step_by(BATCH).enumerate() {
        running.add(batch(start..start + BATCH)).unwrap();
        if at % period == 0 {
            assert!(running.get().unwrap().total() > 0.0);
        }
    }
    running.get().unwrap().clone()
}

#[test]
fn many_batches_give_the_counts_of_all_rows() -> Result<(), Error> {
    let (actual, predicted, _) = long_tail();
    let mut expected = BTreeMap::new();
    for pair in actual.iter().zip(&predicted) {
        *expected.entry(pair).or_insert(0.0) += 1.0;
    }
    let whole = ConfusionMatrix::new(&actual, &predicted)?;
    for period in [1, 7, ROWS] {
        let sum = merged(period, |rows| {
            ConfusionMatrix::new(&actual[rows.clone()], &predicted[rows])
        });
        let cells = sum
            .cells()
            .map(|(actual, predicted, count)| ((actual, predicted), count));
        assert!(cells.eq(expected.clone()));
        assert!(sum == whole && sum.per_class().eq(whole.per_class()));
        assert!(round_trips(&sum).iter().all(|(_, loaded)| *loaded == whole));
    }
    Ok(())
}

#[test]
fn reading_between_batches_changes_no_bit_of_a_sampled_sum() -> Result<(), Error> {
    let (actual, predicted, mut weights) = long_tail();
    // The first batches have no sampling weights.
    weights[..ROWS / 2].fill(1.0);
    let batch = |rows: std::ops::Range<usize>| {
        let (actual, predicted) = (&actual[rows.clone()], &predicted[rows.clone()]);
        match rows.end <= ROWS / 2 {
            true => ConfusionMatrix::new(actual, predicted),
            false => ConfusionMatrix::new(Weighted::sampled(actual, &weights[rows]), predicted),
        }
    };
    let [always, never] = [1, ROWS].map(|period| merged(period, batch));
    assert_eq!(format!("{always:?}"), format!("{never:?}"));

    let intervals = |matrix: &ConfusionMatrix<u32>| -> Result<_, Error> {
        let recall = matrix.class(&0)?.interval(Rate::Recall, 0.95)?;
        Ok([recall, matrix.accuracy_interval(0.95)?])
    };
    for (found, expected) in intervals(&never)?.iter().zip(intervals(&batch(0..ROWS)?)?) {
        close(found.lower(), expected.lower());
        close(found.upper(), expected.upper());
    }
    Ok(())
}

#[test]
fn a_failed_merge_leaves_earlier_ones_and_adds_no_class() -> Result<(), Error> {
    let heavy = |class| ConfusionMatrix::from_counts(&array![[4e299]], [class]);
    let mut sum = heavy("b")?;
    sum.merge(&heavy("c")?)?;
    assert!(sum.merge(&heavy("a")?).is_err());
    assert_eq!((sum.classes(), sum.total()), (&["b", "c"][..], 8e299));
    Ok(())
}

#[test]
fn a_sum_with_a_restated_batch_never_regains_its_interval() -> Result<(), Error> {
    let batch = ConfusionMatrix::new(&[0, 0, 1], &[0, 1, 1])?;
    let mut sum = batch.clone();
    sum.merge(&batch.at_prevalence(&Prevalence::uniform(0..2)?)?)?;
    sum.merge(&batch)?;
    assert!(sum.accuracy_interval(0.95).is_err());
    assert!(sum.class(&1)?.interval(Rate::Recall, 0.95).is_err());
    Ok(())
}

/// This compiles only while the matrix is covariant in its label type.
#[test]
fn a_class_can_be_named_by_a_shorter_lived_string() -> Result<(), Error> {
    fn recall(matrix: &ConfusionMatrix<&'static str>, class: &str) -> Option<f64> {
        matrix.class(&class).ok()?.recall()
    }
    let matrix = ConfusionMatrix::new(&["a", "a"], &["a", "b"])?;
    assert_eq!(recall(&matrix, &String::from("a")), Some(0.5));
    Ok(())
}
