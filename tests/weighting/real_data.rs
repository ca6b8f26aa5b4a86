//! Weights on the real data sets.

use approx::assert_abs_diff_eq;
use counterweight::data::Weighted;
use counterweight::prevalence::Prevalence;
use counterweight::weighting::{ClassWeights, Loss};
use ndarray::{Array2, Axis, aview1};

use crate::common::data_sets;

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn every_scheme_is_undone_by_its_correction() {
    for data in data_sets() {
        let (y, prevalence) = (&data.y, Prevalence::from_labels(&data.y).unwrap());
        for weights in [
            ClassWeights::balanced(y).unwrap(),
            ClassWeights::inverse_power(y, 0.5).unwrap(),
            ClassWeights::effective_number(y, 0.999).unwrap(),
        ] {
            let per_row = weights.sample_weights(y).unwrap();
            assert_abs_diff_eq!(per_row.mean().unwrap(), 1.0, epsilon = 1e-12);

            // The weighted shares are the best constant model: its gradient vanishes.
            let q = Prevalence::from_labels(Weighted::counts(y, &per_row)).unwrap();
            let shape = (y.len(), q.classes().len());
            let logits = Array2::from_shape_fn(shape, |(_, class)| q.shares()[class].ln());
            let terms = Loss::log()
                .evaluate(Weighted::counts(y, &per_row), &logits, q.classes().to_vec())
                .unwrap();
            let slopes = terms.gradient().sum_axis(Axis(0));
            assert!(slopes.iter().all(|s| s.abs() < 1e-7), "{}", data.name);

            let q = aview1(q.shares()).insert_axis(Axis(0));
            let p = weights.correction().apply(q).unwrap();
            assert_abs_diff_eq!(p.row(0), aview1(prevalence.shares()), epsilon = 1e-12);
        }
    }
}
