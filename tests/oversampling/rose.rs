use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::resampling::*;
use ndarray::{Array2, Axis, array, s};

use super::naive::*;

/// Each new row less its base.
fn noise(x: &Array2<f64>, out: &Resampled<f64, usize>) -> Array2<f64> {
    (&out.x() - &out.carry(x).unwrap()).slice_move(s![x.nrows().., ..])
}

#[test]
fn noise_is_normal_with_the_stated_bandwidth() {
    let (mut x, y) = blobs(&[200, 25], 3, 0);
    // Two common rows widen the range, so that no noise is reflected.
    for (&row, end) in members(&y, &0).iter().zip([-12.0, 12.0]) {
        x.row_mut(row).fill(end);
    }
    let x = x * array![1.0, 50.0, 0.01];
    let out = Rose::new()
        .shrinkage(0.7)
        .target(grow_to(50_025))
        .resample(&x, &y, 0)
        .unwrap();
    assert!(members(&y, &1).iter().all(|&row| quotas(&out)[row] == 2000));
    assert!(
        out.origins()
            .skip(225)
            .all(|o| matches!(o, Origin::Derived { .. }))
    );

    let sigma = x.select(Axis(0), &members(&y, &1)).std_axis(Axis(0), 0.0);
    let z = noise(&x, &out) / (sigma * 0.7 * (4.0_f64 / (5.0 * 25.0)).powf(1.0 / 7.0));
    assert_relative_eq!(z.t().dot(&z) / 50_000.0, Array2::eye(3), epsilon = 0.02);
    assert!(
        z.mean_axis(Axis(0))
            .unwrap()
            .iter()
            .all(|mean| mean.abs() < 0.02)
    );
    for (limit, share) in [(1.0, 0.6827), (2.0, 0.9545), (3.0, 0.9973)] {
        let within = z.iter().filter(|z| z.abs() < limit).count() as f64 / z.len() as f64;
        assert_relative_eq!(within, share, epsilon = 0.004);
    }
}

#[test]
fn categories_are_copied_and_do_not_count_as_columns() {
    let (mut x, y) = blobs(&[60, 10], 3, 0);
    x.slice_mut(s![.., 1..]).mapv_inplace(|v| (5.0 * v).round());
    let rose = Rose::new().integer_columns(&[1]);
    let out = rose
        .clone()
        .categorical_columns(&[2])
        .resample(&x, &y, 0)
        .unwrap();
    let moved = noise(&x, &out);
    assert!(moved.column(2).iter().all(|&v| v == 0.0));
    assert!(moved.column(1).iter().all(|v| v.fract() == 0.0));
    assert!(moved.column(1).iter().any(|&v| v != 0.0));
    let without = rose.resample(x.slice(s![.., ..2]), &y, 0).unwrap();
    assert_eq!(out.x().slice(s![.., ..2]), without.x());
    assert!(rose.categorical_columns(&[1]).resample(&x, &y, 0).is_err());
}

#[test]
fn no_spread_or_no_shrinkage_means_no_noise() {
    let (mut x, y) = blobs(&[30, 7, 1], 2, 0);
    x.column_mut(0).fill(0.1);
    let out = Rose::new().resample(&x, &y, 0).unwrap();
    for (moved, class) in noise(&x, &out)
        .rows()
        .into_iter()
        .zip(out.y().slice(s![38..]))
    {
        assert_eq!((moved[0] == 0.0, moved[1] == 0.0), (true, *class == 2));
    }
    let out = Rose::new().shrinkage(0.0).resample(&x, &y, 0).unwrap();
    assert!(noise(&x, &out).iter().all(|&v| v == 0.0));
}

#[test]
fn noise_scales_with_the_data_until_it_overflows() {
    let (x, y) = blobs(&[30, 10], 2, 0);
    let plain = Rose::new().resample(&x, &y, 0).unwrap();
    for scale in [2_f64.powi(-900), 2_f64.powi(900)] {
        let out = Rose::new().resample(&(&x * scale), &y, 0).unwrap();
        assert_eq!(out.x(), &plain.x() * scale);
    }
    let result = Rose::new().shrinkage(1e300).resample(&(x * 1e30), &y, 0);
    assert!(matches!(result, Err(Error::OutOfRange { .. })));
}

#[test]
fn new_rows_stay_within_the_range_and_do_not_pile_up_at_its_ends() {
    let (x, y) = blobs(&[700, 300], 2, 0);
    let amounts = x.mapv(|v| v.abs().powi(3) as f32);
    for shrinkage in [1.0, 50.0] {
        let out = Rose::new().shrinkage(shrinkage).resample(&amounts, &y, 0);
        let new = out.unwrap().x().slice(s![1000.., ..]).to_owned();
        for (old, new) in amounts.columns().into_iter().zip(new.columns()) {
            let low = old.fold(f32::MAX, |low, &v| low.min(v));
            let high = old.fold(0.0, |high: f32, &v| high.max(v));
            assert_eq!(new.iter().filter(|&&v| v <= low || v >= high).count(), 0);
        }
    }
}
