//! What a sampler of your own, or a progress callback, can hand to the crate.

use std::ops::ControlFlow;

use counterweight::Error;
use counterweight::neighbors::Search;
use counterweight::resampling::{Context, Origin, Resample, Resampled, Smote};
use ndarray::array;
use proptest::prelude::*;

use super::answers::{answer, hostile};
use super::inputs::{count, inputs};

hostile! {
    cases = 500;

    fn a_callback_that_cancels_at_once(input in inputs(), k in count(), stage in count()) {
        let found = Search::new().nearest_with(&input.x, k, |_| ControlFlow::Break(()));
        prop_assert!(found.is_err());

        let context = Context::new(u64::MAX).on_progress(|_| ControlFlow::Break(())).stage(stage);
        let rows = match Smote::new().neighbors(k).resample(&input.x, &input.y, &context) {
            Err(Error::Cancelled) => Ok(None),
            other => other.map(|out| Some(out.nrows())),
        };
        // Only a run with nothing to search can finish.
        prop_assert!(answer(rows).flatten().is_none_or(|rows| rows == input.y.len()));
    }

    fn a_derived_row_needs_a_source_in_the_input(source in count(), exact: bool) {
        let origins = vec![Origin::Row(0), Origin::derived(source)];
        let out = answer(Resampled::new(array![[0.0], [1.0]], array![7, 7], origins, &[7, 7, 7]));
        let stated = out.map(|out| out.with_exact_correction(exact).correction_is_exact());
        prop_assert_eq!(stated, (source < 3).then_some(exact));
    }
}
