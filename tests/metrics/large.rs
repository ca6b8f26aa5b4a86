//! The paths that only many rows or many columns take, against the plain ranking of one column.

use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{ClassScores, MulticlassAuc, Ranking, Undefined, roc_auc};
use counterweight::multilabel::LabelScores;
use ndarray::Array2;

use super::sample::close;
use crate::common::gaussian;

#[test]
fn the_auc_of_two_large_classes_is_that_of_their_ranking() -> Result<(), Error> {
    let rows = 700_000;
    let actual = Vec::from_iter((0..rows).map(|row| row % 7 < 3));
    let mut distinct = gaussian(rows, 1, 0).into_flat().to_vec();
    (0..rows).for_each(|row| distinct[row] += f64::from(actual[row]));
    // Ties within and between the classes, infinities, and a spike that fills one queue many times.
    let mut tied = distinct.clone();
    (0..rows - 4)
        .step_by(17)
        .for_each(|row| tied[row] = tied[row + 4]);
    (6..rows).step_by(7).for_each(|row| tied[row] = 0.25);
    tied[..6].copy_from_slice(&[[f64::INFINITY, f64::NEG_INFINITY, -0.0]; 2].concat());
    for (scores, positive) in [(&distinct, true), (&distinct, false), (&tied, true)] {
        let expected = Ranking::new(&actual, scores, &positive)?.roc_auc();
        assert_eq!(roc_auc(&actual, scores, &positive)?, expected);
    }
    let weights = Vec::from_iter((0..rows).map(|row| (row % 101) as f64 / 3.0));
    let weighted = || Weighted::counts(&actual, &weights);
    close(
        roc_auc(weighted(), &tied, &true)?,
        Ranking::new(weighted(), &tied, &true)?.roc_auc(),
    );
    Ok(())
}

#[test]
fn a_multiclass_auc_adds_up_over_many_rows() -> Result<(), Error> {
    let actual = Vec::from_iter((0..40_000).map(|row| row * row % 1009 % 3));
    let mut scores = gaussian(actual.len(), 3, 0);
    (actual.iter().enumerate()).for_each(|(row, &class)| scores[[row, class]] += row as f64 / 2e4);
    for (class, auc) in MulticlassAuc::new(&actual, &scores, 0..3)?
        .one_vs_rest()
        .iter()
    {
        close(
            auc,
            Ranking::new(&actual, scores.column(*class), class)?.roc_auc(),
        );
    }
    Ok(())
}

#[test]
fn each_of_many_columns_is_ranked_as_it_is_alone() -> Result<(), Error> {
    let (rows, columns) = (4300, 67);
    let classes = Vec::from_iter((0..columns).map(|column| column * 29 % columns));
    let actual = Vec::from_iter((0..rows).map(|row| row * row % 4099 % columns));
    let tags = Array2::from_shape_fn((rows, columns), |(row, at)| actual[row] == classes[at]);
    let mut p = (gaussian(rows, columns, 0) + tags.mapv(f64::from)).mapv(|z| z.exp() as f32);
    p.rows_mut()
        .into_iter()
        .for_each(|mut row| row /= row.sum());

    let auc = MulticlassAuc::new(&actual, &p, &classes)?;
    let (by_tag, mut sum) = (LabelScores::new(&tags, &p)?, 0.0);
    for (column, ranking) in by_tag.per_tag().enumerate() {
        let alone = Ranking::new(&actual, p.column(column), &classes[column])?;
        close(auc.one_vs_rest().get(&classes[column]), alone.roc_auc());
        assert_eq!(ranking, Some(&alone));
        // Just above an `f32` score, a threshold rounds back to it.
        let threshold = f64::from(p[[0, column]]) * (1.0 + 1e-10);
        assert_eq!(
            ranking.unwrap().at_threshold(threshold)?,
            alone.at_threshold(threshold)?
        );
        sum += alone.average_precision();
    }
    let scores = ClassScores::new(&actual, &p, &classes)?;
    close(
        scores.macro_average(Ranking::average_precision, Undefined::Error)?,
        sum / columns as f64,
    );
    Ok(())
}
