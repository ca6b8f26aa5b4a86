//! The public face of the search. Its backends meet hard data in the crate's own unit tests.

mod kinds;
mod real_data;
mod sparse;

use std::ops::ControlFlow;
use std::sync::Mutex;

use crate::common::{cases, gaussian, layouts, naive, on_threads};
use approx::assert_relative_eq;
use counterweight::Error;
use counterweight::neighbors::{Backend, Neighbors, Search};
use ndarray::{Array2, Axis, array};
use proptest::prelude::*;

fn searches() -> [Search; 3] {
    [Backend::Auto, Backend::Tree, Backend::BruteForce]
        .map(|backend| Search::new().backend(backend))
}

fn pairs(found: Neighbors) -> Vec<(f64, usize)> {
    let (rows, squared) = found.into_parts();
    squared.into_iter().zip(rows).collect()
}

fn expected(x: &Array2<f64>, k: usize) -> Vec<(f64, usize)> {
    let rows: Vec<usize> = (0..x.nrows()).collect();
    naive::nearest(x, &rows, &rows, k)
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn equals_the_naive_search_at_any_coarseness(
        rows in 2..300_usize,
        columns in 1..12_usize,
        k in 1..30_usize,
        levels in prop::sample::select(vec![0.4, 1.0, 4.0, 1e9]),
        seed: u64,
    ) {
        let x = gaussian(rows, columns, seed).mapv(|value| (value * levels).round());
        let k = k.min(rows - 1);
        let expected = expected(&x, k);
        for search in searches() {
            prop_assert_eq!(&pairs(search.nearest(&x, k).unwrap()), &expected);
        }
    }
}

#[test]
fn a_row_is_left_out_of_its_list_by_index_not_by_position() {
    for rows in [4, 100] {
        let found = Search::new()
            .nearest(&Array2::<f64>::ones((rows, 2)), 2)
            .unwrap();
        let first: Vec<usize> = found.indices().iter().copied().take(8).collect();
        assert_eq!(first, [1, 2, 0, 2, 0, 1, 0, 1]);
    }
}

#[test]
fn layouts_threads_and_f32_change_nothing() {
    let single = gaussian(3000, 6, 1).mapv(|value| value as f32);
    let x = single.mapv(f64::from);
    for search in searches().map(|search| search.standardize(true)) {
        let expected = search.nearest(&x, 4).unwrap();
        assert_eq!(search.nearest(&single, 4).unwrap(), expected);
        for (layout, threads) in layouts(&x).iter().zip([1, 2, 5, 64]) {
            assert_eq!(
                on_threads(threads, || search.nearest(layout, 4)).unwrap(),
                expected
            );
        }
    }
}

#[test]
fn standardising_equals_scaling_first_at_any_magnitude() {
    let plain = gaussian(400, 4, 2);
    let expected = expected(&(&plain / &plain.std_axis(Axis(0), 0.0)), 5);
    let mut x = &plain * &array![1e-200, 1e200, 1.0, 1e3] + &array![0.0, 0.0, 0.0, 1e6];
    x.push_column(ndarray::Array1::from_elem(400, 0.1).view())
        .unwrap();
    for search in searches() {
        let found = pairs(search.standardize(true).nearest(&x, 5).unwrap());
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(found.1, expected.1);
            assert_relative_eq!(found.0, expected.0, max_relative = 1e-9);
        }
    }
}

#[test]
fn a_distance_out_of_range_names_the_first_row_that_needs_it() {
    let with = |row: usize, values: [f64; 2]| {
        let mut x = gaussian(300, 2, 3);
        x.row_mut(20).fill(0.0);
        x.row_mut(row).assign(&ndarray::aview1(&values));
        x
    };
    let cases = [
        (with(70, [1e200, 0.0]), (70, 0)),
        (gaussian(300, 2, 3) * 1e-200, (0, 1)),
        (gaussian(300, 2, 3) * 1e200, (0, 1)),
    ];
    for (x, rows) in cases {
        for search in searches() {
            match search.nearest(&x, 3) {
                Err(Error::DistanceOutOfRange { row, other, .. }) => assert_eq!((row, other), rows),
                other => panic!("{other:?}"),
            }
        }
    }
}

#[test]
fn distances_that_underflow_tie_at_zero() {
    let x = array![[1e-200], [1e-300], [0.0], [1.0]];
    for (search, standardize) in searches()
        .into_iter()
        .flat_map(|s| [(s.clone(), false), (s, true)])
    {
        let found = pairs(search.standardize(standardize).nearest(&x, 2).unwrap());
        assert_eq!(found[..6], [1, 2, 0, 2, 0, 1].map(|row| (0.0, row)));
    }
}

#[test]
fn bad_input_is_named() {
    let message = |x: Array2<f64>, k| Search::new().nearest(&x, k).unwrap_err().to_string();
    assert!(message(array![[0.0, 1.0], [2.0, f64::NAN]], 1).contains("row 1, column 1"));
    assert!(message(gaussian(4, 2, 0), 4).contains("`k` is 4: expected at most 3"));
    assert!(message(gaussian(4, 2, 0), 0).contains("`k` is 0"));
    assert!(message(gaussian(4, 0, 0), 1).contains("at least one column"));
    let error = Search::new().nearest(&Array2::<f32>::zeros((1 << 21, 1)), (1 << 21) - 1);
    assert!(matches!(error, Err(Error::TooLarge { .. })));
}

#[test]
fn progress_rises_from_nothing_to_all_and_stops_when_told() {
    let x = gaussian(3000, 5, 4);
    for search in searches() {
        let run = |stop_at: f64| {
            let seen = Mutex::new(Vec::new());
            let result = search.nearest_with(&x, 5, |progress| {
                seen.lock().unwrap().push(progress.fraction());
                match progress.fraction() < stop_at {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                }
            });
            (result, seen.into_inner().unwrap())
        };
        let (result, seen) = run(2.0);
        assert_eq!(result.unwrap(), search.nearest(&x, 5).unwrap());
        assert!(seen.is_sorted() && seen.len() > 5);
        assert_eq!((seen[0], seen[seen.len() - 1]), (0.0, 1.0));

        let (result, seen) = run(0.3);
        assert!(matches!(result, Err(Error::Cancelled)));
        assert_eq!(seen.iter().filter(|&&fraction| fraction >= 0.3).count(), 1);
    }
}

/// Quadratic work would be 10¹¹ pairs; the progress total counts the pairs that are left to do.
#[test]
fn a_mass_of_identical_rows_is_not_searched() {
    let mut x = Array2::<f64>::zeros((300_000, 12));
    x.row_mut(9).fill(1.0);
    x.row_mut(1).fill(-0.0);
    let found = Search::new().nearest_with(&x, 2, |progress| match progress.total() {
        ..100 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    let found = found.unwrap();
    assert_eq!(found.indices().row(9), array![0, 1]);
    assert_eq!(found.squared_distances().row(9), array![12.0, 12.0]);
    assert_eq!(found.indices().row(299_999), array![0, 1]);
}

/// A thread that waits for parallel work takes up other tasks meanwhile, those of the search too.
#[cfg(feature = "parallel")]
#[test]
fn a_callback_may_take_up_tasks_of_its_own_search() {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let x = gaussian(1500, 3, 5);
        for (search, threads) in searches()
            .into_iter()
            .flat_map(|s| [(s.clone(), 1), (s, 8)])
        {
            let seen = Mutex::new(Vec::new());
            let report = |progress: counterweight::neighbors::Progress| {
                let mut seen = seen.try_lock().expect("one call at a time");
                seen.push(progress.fraction());
                rayon::yield_now();
                ControlFlow::Continue(())
            };
            on_threads(threads, || search.nearest_with(&x, 3, report)).unwrap();
            let seen = seen.into_inner().unwrap();
            assert!(seen.is_sorted() && seen.last() == Some(&1.0));
        }
        sender.send(())
    });
    let patience = std::time::Duration::from_secs(120);
    receiver
        .recv_timeout(patience)
        .expect("the searches finish");
}
