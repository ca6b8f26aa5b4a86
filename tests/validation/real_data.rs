use std::collections::BTreeSet;

use counterweight::pipeline::{Pipeline, Training};
use counterweight::prevalence::Prevalence;
use counterweight::resampling::RandomOver;
use counterweight::validation::{StratifiedKFold, StratifiedSplit};
use ndarray::{Array2, ArrayView2, Axis};

use super::{assert_each_row_tested_once, assert_partition, count};
use crate::common;

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn every_data_set_is_split_and_corrected() {
    for data in common::data_sets() {
        let (y, prevalence) = (data.y.to_vec(), Prevalence::from_labels(&data.y).unwrap());
        let holdout = StratifiedSplit::new().split(&y, 0).unwrap();
        assert_partition(&y, &holdout);
        assert!(
            prevalence
                .classes()
                .iter()
                .all(|class| count(&y, holdout.test(), class) > 0)
        );

        // Oversampling balances the classes, and this model learns nothing else.
        let pipeline = Pipeline::new(|rows: &Training<f64, String>| {
            let classes = rows.classes().len();
            Ok(move |x: ArrayView2<f64>| {
                Ok(Array2::from_elem(
                    (x.nrows(), classes),
                    1.0 / classes as f64,
                ))
            })
        });
        let pipeline = pipeline.sampler(RandomOver::new()).calibrate(false);
        let predicted = pipeline.cross_validate(&data.x, &y, 0).unwrap().remove(0);
        assert_eq!(predicted.actual(), data.y);
        let means = predicted.probabilities().mean_axis(Axis(0)).unwrap();
        for (mean, share) in means.iter().zip(prevalence.shares()) {
            assert!((mean / share - 1.0).abs() < 0.01, "{}", data.name);
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn identical_rows_can_be_kept_together() {
    let data = common::data_set("mammography");
    let bits = |row: ndarray::ArrayView1<f64>| row.mapv(f64::to_bits).to_vec();
    let groups: Vec<Vec<u64>> = data.x.rows().into_iter().map(bits).collect();
    let splits = StratifiedKFold::new()
        .split_groups(&data.y, &groups, 0)
        .unwrap();
    assert_each_row_tested_once(groups.len(), &splits);
    let (y, prevalence) = (data.y.to_vec(), Prevalence::from_labels(&data.y).unwrap());
    for split in &splits {
        let tested: BTreeSet<_> = split.test().iter().map(|&row| &groups[row]).collect();
        assert!(
            split
                .train()
                .iter()
                .all(|&row| !tested.contains(&groups[row]))
        );
        let sizes = prevalence
            .classes()
            .iter()
            .map(|class| count(&y, split.test(), class));
        assert_eq!(sizes.min(), Some(52));
    }
}
