//! Samplers written outside the crate, and the result type that they build.

use std::ops::ControlFlow;
use std::sync::Arc;

use counterweight::neighbors::Progress;
use counterweight::resampling::*;
use counterweight::{Error, Result};
use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, array};

use super::naive::*;
use crate::common;

/// Adds the midpoint of the first two rows of class 1.
#[derive(Debug)]
struct Midpoint;

impl Resampler<f64, usize> for Midpoint {
    fn resample_views(
        &self,
        x: ArrayView2<'_, f64>,
        y: ArrayView1<'_, usize>,
        context: &Context<'_>,
    ) -> Result<Resampled<f64, usize>> {
        context.report(Progress::new(0, 1))?;
        let [a, b, ..] = members(&y.to_vec(), &1)[..] else {
            return Err(Error::custom("class 1 needs two rows"));
        };
        let mut rows = x.to_owned();
        let middle = &x.row(a) + 0.5 * (&x.row(b) - &x.row(a));
        rows.push_row(middle.view()).map_err(Error::custom)?;
        let origins = (0..y.len())
            .map(Origin::Row)
            .chain([Origin::interpolated(a, b, 0.5)]);
        let labels = y.iter().copied().chain([1]).collect();
        Resampled::new(rows, labels, origins.collect(), y)
    }
}

/// Returns a result that was made from other rows.
#[derive(Debug)]
struct Unrelated(Resampled<f64, usize>);

impl Resampler<f64, usize> for Unrelated {
    fn resample_views(
        &self,
        _: ArrayView2<'_, f64>,
        _: ArrayView1<'_, usize>,
        _: &Context<'_>,
    ) -> Result<Resampled<f64, usize>> {
        Ok(self.0.clone())
    }
}

#[test]
fn a_users_sampler_works_behind_pointers_and_in_chains() {
    let (x, y) = blobs(&[30, 10], 2, 0);
    let shared: Arc<dyn Resampler<f64, usize>> = Arc::new(Midpoint);
    let boxed: Box<dyn Resampler<f64, usize>> = Box::new(RandomUnder::new());
    let out = Chain::new(boxed, shared.clone())
        .then(&Midpoint)
        .resample(&x, &y, 0)
        .unwrap();
    assert_eq!(out.counts_after().counts(), [10, 12]);
    assert_eq!(steps(&out).len(), 2);
    assert_rebuilt(&x, &y, &out, 0..2);
    assert!(!out.correction_is_exact());

    let error = Chain::new(&shared, Smote::new())
        .resample(&x, &[0; 40], 0)
        .unwrap_err();
    assert_eq!(error.to_string(), "class 1 needs two rows");
    let stop = Context::new(0).on_progress(|_| ControlFlow::Break(()));
    assert!(matches!(
        shared.resample(&x, &y, &stop),
        Err(Error::Cancelled)
    ));
}

#[test]
fn a_chain_refuses_a_result_of_other_rows() {
    let (x, y) = blobs(&[300, 100], 2, 0);
    let wrong = Unrelated(Midpoint.resample(&x, &y, 0).unwrap());
    let (x, y) = blobs(&[30, 10], 2, 0);
    assert!(
        Chain::new(&wrong, Smote::new())
            .resample(&x, &y, 0)
            .is_err()
    );
    assert!(
        Chain::new(Smote::new(), &wrong)
            .resample(&x, &y, 0)
            .is_err()
    );
}

#[test]
fn a_result_is_validated() {
    let build = |last, y: &[u8]| {
        let origins = vec![Origin::Row(0), last];
        Resampled::new(array![[0.0], [1.0]], y.to_vec().into(), origins, &[0, 1, 1])
    };
    assert!(build(Origin::derived(2), &[0, 1]).is_ok());
    for origin in [
        Origin::Row(3),
        Origin::Row(0),
        Origin::derived(3),
        Origin::interpolated(1, 3, 0.5),
        Origin::interpolated(1, 2, 1.5),
        Origin::interpolated(1, 2, f64::NAN),
    ] {
        assert!(matches!(
            build(origin, &[0, 1]),
            Err(Error::InvalidValue {
                argument: "origins",
                row: 1,
                ..
            })
        ));
    }
    assert!(matches!(
        build(Origin::Row(0), &[0, 0]),
        Err(Error::ClassEmptied { .. })
    ));
    assert!(matches!(
        build(Origin::Row(1), &[0]),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn a_result_is_row_major_and_exact_only_when_known_to_be() {
    let (x, y) = blobs(&[3, 2], 3, 0);
    for layout in common::layouts(&x) {
        let origins = (0..5).map(Origin::Row).collect();
        let out = Resampled::new(layout, y.clone().into(), origins, &y).unwrap();
        assert!(out.x().is_standard_layout() && out.x() == x && !out.correction_is_exact());
        let whole = Resampled::from_rows(&x, &y, &[0, 1, 2, 3, 4]).unwrap();
        assert_eq!(out.with_exact_correction(true), whole);
    }
    assert!(
        !Resampled::from_rows(&x, &y, &[0, 1, 2, 3])
            .unwrap()
            .correction_is_exact()
    );
    assert!(Resampled::from_rows(&x, &y, &[0, 1, 2, 3, 5]).is_err());
}

#[test]
fn any_per_row_array_is_carried() {
    let (x, y) = blobs(&[20, 8], 2, 0);
    let out = Smote::new().resample(&x, &y, 0).unwrap();
    let sources: Vec<usize> = out.origins().map(|origin| origin.source()).collect();
    let ids: Vec<String> = (0..28).map(|row| row.to_string()).collect();
    for ids in common::vector_layouts(&ids) {
        assert_eq!(
            out.carry(&ids).unwrap(),
            Array1::from_iter(sources.iter().map(usize::to_string))
        );
    }
    let images = Array3::from_shape_fn((2, 3, 28), |at| at).reversed_axes();
    assert_eq!(
        out.carry(&images).unwrap(),
        images.select(ndarray::Axis(0), &sources)
    );
    assert_eq!(
        out.carry(&Array2::<u8>::zeros((28, 0))).unwrap().dim(),
        (40, 0)
    );
    assert!(matches!(
        out.carry(&[1; 27]),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn a_result_prints_its_sizes_and_gives_up_its_arrays() {
    let (x, y) = blobs(&[120, 8], 2, 0);
    let out = Smote::new().resample(&x, &y, 0).unwrap();
    let table = "\
class  before  after
0         120    120
1           8    120
total     128    240
the correction is approximate";
    assert_eq!(out.to_string(), table);
    let addresses = (out.x().as_ptr(), out.y().as_ptr());
    let (x, y) = out.into_parts();
    assert_eq!((x.as_ptr(), y.as_ptr()), addresses);
}
