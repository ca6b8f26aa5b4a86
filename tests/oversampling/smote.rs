use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

use counterweight::Error;
use counterweight::neighbors::Search;
use counterweight::resampling::*;
use ndarray::{Array2, Axis, array, s};
use proptest::prelude::*;

use super::naive::*;
use crate::common;

proptest! {
    #![proptest_config(common::cases(100))]

    #[test]
    fn follows_the_definition(
        sizes in proptest::collection::vec(7..40_usize, 2..5),
        columns in 1..5_usize,
        k in 1..7_usize,
        tied: bool,
        seed in 0..1000_u64,
    ) {
        let (mut x, y) = blobs(&sizes, columns, seed);
        if tied {
            x.mapv_inplace(f64::round);
        }
        let out = Smote::new().neighbors(k).resample(&x, &y, seed).unwrap();
        let largest = *sizes.iter().max().unwrap();
        assert_rebuilt(&x, &y, &out, 0..columns);
        prop_assert_eq!(out.x().slice_move(s![..y.len(), ..]), x.view());
        prop_assert_eq!(steps(&out).len(), largest * sizes.len() - y.len());
        for (base, neighbor, step) in steps(&out) {
            let near = nearest(base, members(&y, &y[base]), k, euclidean(&x));
            prop_assert!(near.contains(&neighbor) && (0.0..=1.0).contains(&step));
        }
        for (row, quota) in quotas(&out).into_iter().enumerate() {
            let size = sizes[y[row]];
            prop_assert!([largest / size, largest.div_ceil(size)].contains(&(quota + 1)));
        }
    }
}

#[test]
fn neighbors_match_imbalanced_learn() {
    let case = &common::fixture("oversampling.json")["numeric"];
    let (x, y) = (parse_matrix(&case["x"]), parse_indices(&case["y"]));
    let out = Smote::new()
        .target(grow_to(3000))
        .resample(x.slice(s![.., ..3]), &y, 1);
    let lists = case["smote"].as_array().unwrap().iter();
    let expected: Vec<_> = lists
        .map(|l| BTreeSet::from_iter(parse_indices(l)))
        .collect();
    assert_eq!(
        Vec::from_iter(partners(&out.unwrap()).into_values()),
        expected
    );
}

#[test]
fn neighbor_and_step_are_uniform_and_independent() {
    let (x, y) = blobs(&[10, 20], 2, 0);
    let out = Smote::new()
        .target(grow_to(40_020))
        .resample(&x, &y, 7)
        .unwrap();
    // The rank plus the step is uniform on [0, 5] only if all three hold.
    let position = |(base, neighbor, step)| {
        let near = nearest(base, members(&y, &1), 5, euclidean(&x));
        (near.iter().position(|&row| row == neighbor).unwrap() as f64 + step) / 5.0
    };
    let positions: Vec<f64> = steps(&out).into_iter().map(position).collect();
    let successive = positions
        .chunks(2)
        .map(|p| ((p[0] * 4.0).floor() + p[1]) / 4.0);
    assert!(nonuniformity(successive.collect()) < 1.95);
    assert!(nonuniformity(positions) < 1.95);
}

#[test]
fn the_remainder_falls_on_every_row_alike() {
    let (x, y) = line(0..13, 20..30);
    let mut drawn = [0; 10];
    for seed in 0..2000 {
        let out = Smote::new().resample(&x, &y, seed).unwrap();
        steps(&out).iter().for_each(|step| drawn[step.0 - 13] += 1);
    }
    // Each has a mean of 600 and a standard deviation of 20.
    assert!(drawn.iter().all(|n| (520..680).contains(n)), "{drawn:?}");
}

#[test]
fn a_tiny_class_is_an_error_that_names_it() {
    let (x, y) = line(0..10, 20..23);
    let y: Vec<&str> = y.iter().map(|&class| ["ok", "fraud"][class]).collect();
    let error = Smote::new().resample(&x, &y, 0).unwrap_err();
    assert!(matches!(
        &error,
        Error::ClassTooSmall { class, size: 3, value: 5, .. } if class == "\"fraud\""
    ));
    assert!(Smote::new().neighbors(3).resample(&x, &y, 0).is_err());
    assert!(Smote::new().neighbors(2).resample(&x, &y, 0).is_ok());
    // A class that does not grow may be any size.
    let others = Smote::new().target(Target::Counts(vec![("ok", 12)]));
    assert_eq!(others.resample(&x, &y, 0).unwrap().nrows(), 15);
}

#[test]
fn shrinking_fits_k_to_each_class() {
    let (x, y) = blobs(&[900, 10, 3, 1], 2, 0);
    let out = Smote::new()
        .shrink_neighbors(true)
        .resample(&x, &y, 0)
        .unwrap();
    assert_eq!(out.counts_after().counts(), [900; 4]);
    assert_rebuilt(&x, &y, &out, 0..2);
    for (base, partners) in partners(&out) {
        assert_eq!(partners.len(), [0, 5, 2, 0][y[base]]);
    }
    let single = Origin::Row(members(&y, &3)[0]);
    assert_eq!(out.origins().filter(|&o| o == single).count(), 900);
}

#[test]
fn a_target_already_met_changes_nothing() {
    let (x, y) = blobs(&[100, 60], 2, 0);
    let out = Smote::new()
        .target(Target::Ratio(0.5))
        .resample(&x, &y, 0)
        .unwrap();
    assert_eq!((out.x(), out.y().to_vec()), (x.view(), y.clone()));
    assert!(out.correction_is_exact());
    assert!(
        !Smote::new()
            .resample(&x, &y, 0)
            .unwrap()
            .correction_is_exact()
    );
}

#[test]
fn integer_columns_are_rounded_not_truncated() {
    let (x, y) = line(10..2016, [3, 3, 3, 4, 4, 4]);
    let out = Smote::new()
        .integer_columns(&[0])
        .resample(&x, &y, 0)
        .unwrap();
    let new = out.x().slice_move(s![y.len().., 0]);
    let count = |value| new.iter().filter(|&&v| v == value).count();
    assert_eq!(count(3.0) + count(4.0), 2000);
    assert!((920..1080).contains(&count(4.0)));
}

#[test]
fn integer_columns_must_exist_and_be_whole() {
    let (mut x, y) = blobs(&[12, 8], 2, 0);
    x.column_mut(1).mapv_inplace(f64::round);
    let run = |x: &Array2<f64>, columns| Smote::new().integer_columns(columns).resample(x, &y, 0);
    assert_rebuilt(&x, &y, &run(&x, &[1, 1]).unwrap(), 0..1);
    assert!(matches!(
        run(&x, &[2, 1]),
        Err(Error::InvalidParameter {
            argument: "integer_columns",
            ..
        })
    ));
    x[[7, 1]] = 0.5;
    assert!(matches!(
        run(&x, &[1]),
        Err(Error::InvalidValue {
            row: 7,
            column: Some(1),
            ..
        })
    ));
}

#[test]
fn nan_is_refused_with_its_place_in_any_layout() {
    let (mut x, y) = blobs(&[12, 8], 3, 0);
    x[[4, 2]] = f64::NAN;
    for x in common::layouts(&x) {
        let result = Smote::new().resample(&x, &y, 0);
        assert!(matches!(
            result,
            Err(Error::InvalidValue {
                row: 4,
                column: Some(2),
                ..
            })
        ));
    }
}

#[test]
fn standardizing_measures_on_scaled_columns_and_keeps_the_units() {
    let (x, y) = blobs(&[200, 30], 3, 0);
    let x = x * array![1e4, 1.0, 1e-3];
    let scaled = &x / &x.std_axis(Axis(0), 0.0);
    let smote = Smote::new().search(Search::new().standardize(true));
    let out = smote.resample(&x, &y, 0).unwrap();
    assert_rebuilt(&x, &y, &out, 0..3);
    assert_eq!(
        steps(&out),
        steps(&Smote::new().resample(&scaled, &y, 0).unwrap())
    );
    assert_ne!(
        steps(&out),
        steps(&Smote::new().resample(&x, &y, 0).unwrap())
    );
}

#[test]
fn f32_rows_are_the_rounded_f64_rows() {
    let (x, y) = blobs(&[50, 10], 3, 0);
    let narrow = x.mapv(|v| v as f32);
    let wide = Smote::new()
        .resample(&narrow.mapv(f64::from), &y, 0)
        .unwrap();
    let out = Smote::new().resample(&narrow, &y, 0).unwrap();
    assert_eq!(out.x(), wide.x().mapv(|v| v as f32));
}

#[test]
fn only_the_bases_are_searched() {
    // The last row's distance to every other overflows, which only its own search would meet.
    let (mut x, y) = line(0..11, 20..30);
    x[[20, 0]] = 1e200;
    let run = |seed| Smote::new().resample(&x, &y, seed);
    let refused = (0..100).filter(|&seed| run(seed).is_err()).count();
    assert!((1..30).contains(&refused), "{refused}");
}

#[test]
fn every_search_reports_progress_and_can_be_cancelled() {
    let (x, y) = blobs(&[300, 60, 40], 2, 0);
    let x = x.mapv(|v| (2.0 * v).round());
    let samplers: [&dyn Resampler<f64, usize>; 6] = [
        &Smote::new(),
        &BorderlineSmote::new(),
        &Adasyn::new(),
        &SmoteNc::new(&[0]),
        &SmoteN::new(),
        &Chain::new(RandomUnder::new().target(Target::Ratio(0.5)), Smote::new()),
    ];
    for sampler in samplers {
        let seen = Mutex::new(Vec::new());
        let watching = Context::new(3).on_progress(|progress| {
            seen.lock().unwrap().push(progress.fraction());
            ControlFlow::Continue(())
        });
        let out = sampler.resample(&x, &y, &watching).unwrap();
        assert_eq!(out, sampler.resample(&x, &y, 3).unwrap());
        assert_eq!(seen.lock().unwrap().last(), Some(&1.0), "{sampler:?}");

        let cancelling = Context::new(3).on_progress(|progress| match progress.done() {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        });
        let result = sampler.resample(&x, &y, &cancelling);
        assert!(matches!(result, Err(Error::Cancelled)), "{sampler:?}");
    }
}

#[test]
fn a_hundred_thousand_classes_grow() {
    let y: Vec<u32> = (0..200_001).map(|row| row % 100_000).collect();
    let x = common::gaussian(y.len(), 1, 0);
    let out = Smote::new().neighbors(1).resample(&x, &y, 0).unwrap();
    assert_eq!(out.nrows(), 300_000);
    assert_rebuilt(&x, &y, &out, 0..1);
}
