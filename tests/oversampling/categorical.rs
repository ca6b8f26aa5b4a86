use std::collections::{BTreeMap, BTreeSet};

use counterweight::Error;
use counterweight::neighbors::Search;
use counterweight::resampling::*;
use ndarray::{Array2, Axis, array, s};

use super::naive::*;
use crate::common;

fn modes(x: &Array2<f64>, voters: &[usize], column: usize) -> BTreeSet<i64> {
    let votes = |code| {
        voters
            .iter()
            .filter(|&&row| x[[row, column]] == code)
            .count()
    };
    let codes = || voters.iter().map(|&row| x[[row, column]]);
    let most = codes().map(votes).max().unwrap();
    codes()
        .filter(|&code| votes(code) == most)
        .map(|code| code as i64)
        .collect()
}

/// The codes that each base's new rows took in a column.
fn codes_taken(out: &Resampled<f64, usize>, column: usize) -> BTreeMap<usize, BTreeSet<i64>> {
    let mut taken = BTreeMap::<_, BTreeSet<_>>::new();
    for (origin, &code) in out.origins().zip(out.x().column(column)) {
        if origin.is_synthetic() {
            taken
                .entry(origin.source())
                .or_default()
                .insert(code as i64);
        }
    }
    taken
}

/// Columns 0 and 3 are categorical.
fn mixed(sizes: &[usize], columns: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let (mut x, y) = blobs(sizes, columns, seed);
    x.column_mut(1).mapv_inplace(|v| 3.0 * v);
    x.slice_mut(s![.., ..4;3]).mapv_inplace(f64::round);
    (x, y)
}

#[test]
fn mixed_rows_follow_the_definition() {
    // An even and an odd number of numeric columns, and a class of more than one block.
    for (size, columns, k) in [(30, 4, 5), (300, 5, 4)] {
        let (x, y) = mixed(&[50, size], columns, 0);
        let sampler = SmoteNc::new(&[3, 0])
            .neighbors(k)
            .target(grow_to(100 * size));
        let out = sampler.resample(&x, &y, 0).unwrap();
        let numeric: Vec<usize> = (0..columns).filter(|c| ![0, 3].contains(c)).collect();
        assert_rebuilt(&x, &y, &out, numeric.iter().copied());

        let (rows, plain) = (members(&y, &1), x.select(Axis(1), &numeric));
        let mut spreads = plain.select(Axis(0), &rows).std_axis(Axis(0), 0.0).to_vec();
        spreads.sort_by(f64::total_cmp);
        let median = (spreads[(spreads.len() - 1) / 2] + spreads[spreads.len() / 2]) / 2.0;
        let distance = |a, b| {
            let differing = [0, 3].iter().filter(|&&c| x[[a, c]] != x[[b, c]]).count();
            euclidean(&plain)(a, b) + differing as f64 * median * median
        };
        let (partners, taken) = (partners(&out), [0, 3].map(|c| codes_taken(&out, c)));
        for &row in &rows {
            let near = nearest(row, rows.clone(), k, distance);
            assert_eq!(partners[&row], BTreeSet::from_iter(near.clone()));
            assert_eq!(taken[0][&row], modes(&x, &near, 0));
            assert_eq!(taken[1][&row], modes(&x, &near, 3));
        }
    }
}

#[test]
fn mixed_neighbors_match_imbalanced_learn() {
    let case = &common::fixture("oversampling.json")["numeric"];
    let (x, y) = (parse_matrix(&case["x"]), parse_indices(&case["y"]));
    let out = SmoteNc::new(&[3, 4])
        .target(grow_to(3000))
        .resample(&x, &y, 1)
        .unwrap();
    let lists = case["smote_nc"].as_array().unwrap().iter();
    let expected: Vec<_> = lists
        .map(|l| BTreeSet::from_iter(parse_indices(l)))
        .collect();
    assert_eq!(Vec::from_iter(partners(&out).into_values()), expected);
}

#[test]
fn standardizing_scales_the_numeric_columns_and_the_penalty() {
    let (x, y) = mixed(&[200, 30], 5, 0);
    let x = x * array![1.0, 1e4, 1.0, 1.0, 1e-3];
    let mut spreads = x.std_axis(Axis(0), 0.0);
    (spreads[0], spreads[3]) = (1.0, 1.0);
    let plain = SmoteNc::new(&[0, 3]);
    let scaling = plain.clone().search(Search::new().standardize(true));
    let out = scaling.resample(&x, &y, 0).unwrap();
    assert_eq!(
        steps(&out),
        steps(&plain.resample(&(&x / &spreads), &y, 0).unwrap())
    );
    assert_ne!(steps(&out), steps(&plain.resample(&x, &y, 0).unwrap()));
}

#[test]
fn categories_count_even_if_the_numeric_columns_are_constant() {
    let y = labels(&[60, 12], 0);
    let rank = |row| members(&y, &y[row]).binary_search(&row).unwrap();
    for varying in [0.0, 1.0] {
        let x = Array2::from_shape_fn((72, 4), |(row, column)| match column {
            0 => (rank(row) % 2) as f64,
            1 => varying * rank(row) as f64,
            _ => 0.1,
        });
        let out = SmoteNc::new(&[0]).neighbors(1).resample(&x, &y, 0).unwrap();
        assert!(steps(&out).iter().all(|s| x[[s.0, 0]] == x[[s.1, 0]]));
    }
}

#[test]
fn mixed_columns_are_checked() {
    let (x, y) = mixed(&[20, 10], 4, 0);
    let smote = Smote::new().resample(&x, &y, 0).unwrap();
    assert_eq!(SmoteNc::new(&[]).resample(&x, &y, 0).unwrap(), smote);
    let refusal = |columns, x: &Array2<f64>| SmoteNc::new(columns).resample(x, &y, 0).unwrap_err();
    assert!(matches!(
        refusal(&[0, 1], &x),
        Error::InvalidValue {
            column: Some(1),
            ..
        }
    ));
    assert!(refusal(&[4], &x).to_string().contains("below 4"));
    assert!(
        refusal(&[0, 1, 2, 3], &x.round())
            .to_string()
            .contains("SmoteN")
    );
    for scale in [1e-170, 1e170] {
        let x = &x * &array![1.0, scale, scale, 1.0];
        assert!(matches!(
            refusal(&[0, 3], &x),
            Error::DistanceOutOfRange { .. }
        ));
    }
    let result = SmoteN::new().resample(&x, &y, 0);
    assert!(matches!(
        result,
        Err(Error::InvalidValue {
            row: 0,
            column: Some(1),
            ..
        })
    ));
}

/// Checks the votes of each row of class 1 whose k nearest are not decided by a tie.
fn assert_votes(x: &Array2<f64>, y: &[usize], k: usize, distance: impl Fn(usize, usize) -> f64) {
    let rows = members(y, &1);
    let sampler = SmoteN::new().neighbors(k).target(grow_to(100 * rows.len()));
    let out = sampler.resample(x, y, 0).unwrap();
    assert!(
        out.origins()
            .skip(y.len())
            .all(|o| matches!(o, Origin::Derived { .. }))
    );
    let taken: Vec<_> = (0..x.ncols()).map(|c| codes_taken(&out, c)).collect();
    let mut checked = 0;
    for &row in &rows {
        let mut voters = nearest(row, rows.clone(), k + 1, &distance);
        if distance(row, voters[k]) - distance(row, voters[k - 1]) > 1e-8 {
            voters[k] = row;
            for (column, taken) in taken.iter().enumerate() {
                assert_eq!(taken[&row], modes(x, &voters, column));
            }
            checked += 1;
        }
    }
    assert!(2 * checked > rows.len());
}

#[test]
fn nominal_votes_follow_the_definition() {
    for (sizes, k) in [
        (&[90, 40][..], 5),
        (&[50, 280, 30], 4),
        (&[30, 40, 9, 3, 20], 1),
    ] {
        let (x, y) = blobs(sizes, 4, 0);
        let x = (x * 2.0).round();
        // For each cell, the share of each class among the rows with its code.
        let shares = Array2::from_shape_fn(x.dim(), |(row, column)| {
            let alike = members(&x.column(column).to_vec(), &x[[row, column]]);
            let count = |class| alike.iter().filter(|&&other| y[other] == class).count() as f64;
            Vec::from_iter((0..sizes.len()).map(|class| count(class) / alike.len() as f64))
        });
        let delta = |(p, q): (&Vec<f64>, &Vec<f64>)| {
            let sum: f64 = p.iter().zip(q).map(|(p, q)| (p - q).abs()).sum();
            sum * sum
        };
        assert_votes(&x, &y, k, |a, b| {
            shares.row(a).iter().zip(shares.row(b)).map(delta).sum()
        });
    }
}

#[test]
fn nominal_distances_match_imbalanced_learn() {
    for case in common::fixture("oversampling.json")["nominal"]
        .as_array()
        .unwrap()
    {
        let (x, y) = (parse_matrix(&case["x"]), parse_indices(&case["y"]));
        let (distances, rows) = (parse_matrix(&case["distances"]), members(&y, &1));
        let at = |row| rows.binary_search(&row).unwrap();
        assert_votes(&x, &y, 5, |a, b| distances[[at(a), at(b)]]);
    }
}

#[test]
fn no_new_row_has_a_foreign_category() {
    // Interpolating between the rare class's codes 1 and 3 would give 2.
    let x = Array2::from_shape_fn((110, 2), |(row, column)| match (row, column) {
        (_, 0) => (row % 7) as f64,
        (..100, _) => 2.0,
        _ => [1.0, 3.0][row % 2],
    });
    let y: Vec<usize> = (0..110).map(|row| row / 100).collect();
    let samplers: [&dyn Resampler<f64, usize>; 2] = [&SmoteNc::new(&[1]), &SmoteN::new()];
    for sampler in samplers {
        let taken = codes_taken(&sampler.resample(&x, &y, 0).unwrap(), 1);
        assert_eq!(
            BTreeSet::from_iter(taken.into_values().flatten()),
            [1, 3].into()
        );
    }
}

#[test]
fn identical_rows_go_by_row_index() {
    let (x, y) = (Array2::<f64>::ones((1500, 2)), labels(&[900, 600], 0));
    let out = SmoteNc::new(&[1]).neighbors(2).resample(&x, &y, 0).unwrap();
    for (base, neighbor, _) in steps(&out) {
        assert!(nearest(base, members(&y, &1), 2, |_, _| 0.0).contains(&neighbor));
    }
}

#[test]
fn dummy_columns_keep_one_level_of_each_category() {
    // A number, and then two categories of 6 and 4 levels.
    let (noise, y) = blobs(&[700, 100], 3, 0);
    let level = |row: usize, category: usize, levels| {
        (1e3 * noise[[row, category]]).abs() as usize % levels
    };
    let x = Array2::from_shape_fn((800, 11), |(row, column)| match column {
        0 => 9.0 * noise[[row, 0]],
        1..7 => f64::from(level(row, 1, 6) == column - 1),
        _ => f64::from(level(row, 2, 4) == column - 7),
    });
    let mixed = SmoteNc::new(&Vec::from_iter(1..11)).resample(&x, &y, 0);
    let nominal = SmoteN::new().resample(x.slice(s![.., 1..]), &y, 0);
    for out in [mixed.unwrap(), nominal.unwrap()] {
        for category in [s![.., -10..-4], s![.., -4..]] {
            let levels = out.x().slice(category).sum_axis(Axis(1));
            assert_eq!(levels.iter().filter(|&&levels| levels != 1.0).count(), 0);
        }
    }
}
