//! What every result promises about its rows, its counts and its correction.

use counterweight::prevalence::{ClassCounts, Prevalence};
use counterweight::resampling::*;
use counterweight::{Error, Float, Label};
use ndarray::{Array2, ArrayView1};
use proptest::prelude::*;

use super::table::{self, Entry, Has, Setup, Sizes};
use super::{CATEGORY, bits, data};
use crate::common;

/// Whether a cell lies outside the central nine tenths of its column.
fn is_far<F: Float>(x: &Array2<F>, column: usize, cell: f64) -> bool {
    let cells = x.column(column);
    let beyond = |sign: f64| {
        cells
            .iter()
            .filter(|other| sign * other.to_f64() > sign * cell)
            .count()
    };
    beyond(1.0).min(beyond(-1.0)) * 20 < x.nrows()
}

/// Checks one result against its input.
pub fn check<F: Float, L: Label>(
    entry: &Entry<F, L>,
    (x, y): (&Array2<F>, ArrayView1<'_, L>),
    categorical: &[usize],
    out: &Resampled<F, L>,
) {
    let name = entry.name;
    let (new_x, new_y) = (out.x(), out.y());
    assert!(new_x.is_standard_layout(), "{name}");
    assert_eq!(new_x.dim(), (out.origins().len(), x.ncols()), "{name}");
    assert_eq!(out.carry(y).unwrap(), new_y, "{name}");

    for (row, origin) in new_x.rows().into_iter().zip(out.origins()) {
        assert!(row.iter().all(|value| value.to_f64().is_finite()), "{name}");
        match origin {
            Origin::Row(source) => assert_eq!(bits(row), bits(x.row(source)), "{name}"),
            Origin::Interpolated {
                base,
                neighbor,
                step,
                ..
            } => {
                assert!(base != neighbor && (0.0..=1.0).contains(&step), "{name}");
                let crosses = name == "Borderline-2" && step <= 0.5;
                assert!(y[base] == y[neighbor] || crosses, "{name}");
                let is_code = |c: &usize| entry.has(Has::Categories) && categorical.contains(c);
                for column in (0..x.ncols()).filter(|column| !is_code(column)) {
                    let [from, to] = [base, neighbor].map(|row| x[[row, column]].to_f64());
                    // No value lies halfway to an outlier, so the nearer parent gives its own.
                    let is_copied = || {
                        row[column].to_f64() == if step < 0.5 { from } else { to }
                            && [from, to].iter().any(|&cell| is_far(x, column, cell))
                    };
                    let is_between = row[column] == F::from_f64(from + step * (to - from));
                    assert!(is_between || is_copied(), "{name}");
                }
            }
            _ => {}
        }
    }

    let is_first_kept = |origin: &Origin| !origin.is_synthetic();
    let kept: Vec<usize> = out
        .origins()
        .take_while(is_first_kept)
        .map(|o| o.source())
        .collect();
    let before = ClassCounts::from_labels(y).unwrap();
    let after = ClassCounts::from_labels(new_y).unwrap();
    match entry.sizes {
        Sizes::Over => assert!(kept[..y.len()].iter().copied().eq(0..y.len()), "{name}"),
        Sizes::Under if name.ends_with("replacing") => assert!(kept.is_sorted(), "{name}"),
        Sizes::Under | Sizes::Cleaned => assert!(kept.is_sorted_by(|a, b| a < b), "{name}"),
        Sizes::Chained => {}
    }
    if entry.sizes == Sizes::Cleaned {
        assert_eq!(kept.len(), out.nrows(), "{name}");
        let rare = before.minority();
        assert_eq!(after.get(rare), before.get(rare), "{name}");
    }

    assert_eq!(
        (out.counts_before(), out.counts_after()),
        (&before, &after),
        "{name}"
    );
    assert_eq!(after.classes(), before.classes(), "{name}");
    // A model that learnt only the new class mix is corrected to the old one.
    let learnt = ndarray::aview1(after.prevalence().shares()).to_owned();
    let corrected = out
        .correction()
        .apply(&learnt.insert_axis(ndarray::Axis(0)));
    for (found, share) in corrected.unwrap().iter().zip(before.prevalence().shares()) {
        assert!((found / share - 1.0).abs() < 1e-12, "{name}");
    }
    let is_unchanged = out.nrows() == y.len() && kept.iter().copied().eq(0..y.len());
    let is_exact = entry.has(Has::LabelsOnly) || is_unchanged;
    assert_eq!(out.correction_is_exact(), is_exact, "{name}");
}

fn check_all<F: Float>(sizes: &[usize], seed: u64) {
    let (x, y) = data(sizes, 4, seed);
    let setup = Setup {
        lenient: true,
        ..Setup::default()
    };
    for entry in setup.samplers::<F>() {
        let x = entry.input(&x);
        let out = match entry.sampler.resample(&x, &y, seed) {
            Err(Error::ClassEmptied { .. }) if entry.sizes == Sizes::Cleaned => continue,
            other => other.unwrap_or_else(|error| panic!("{}: {error}", entry.name)),
        };
        check(&entry, (&x, (&y).into()), &[CATEGORY], &out);
        let size = match entry.sizes {
            Sizes::Over => sizes.iter().max(),
            Sizes::Under => sizes.iter().min(),
            _ => continue,
        };
        let counts = out.counts_after().counts();
        assert!(counts.iter().all(|n| Some(n) == size), "{}", entry.name);
    }
}

proptest! {
    #![proptest_config(common::cases(24))]

    #[test]
    fn results_keep_their_promises(
        common in 60..120_usize,
        others in proptest::collection::vec(3..50_usize, 1..3),
        seed: u64,
    ) {
        let sizes = [&others[..1], &[common], &others[1..]].concat();
        check_all::<f64>(&sizes, seed);
        check_all::<f32>(&sizes, seed);
    }
}

#[test]
fn every_kind_of_target_is_met_exactly() {
    let (x, y) = data(&[100, 60, 10], 4, 1);
    let shares = Target::Prevalence(Prevalence::new([(0, 0.5), (1, 0.3), (2, 0.2)]).unwrap());
    for (sizes, target, expected) in [
        (Sizes::Over, Target::Ratio(0.57), [100, 60, 57]),
        (Sizes::Over, Target::Ratio(0.1), [100, 60, 10]),
        (
            Sizes::Over,
            Target::Counts(vec![(2, 11), (0, 131)]),
            [131, 60, 11],
        ),
        (
            Sizes::Over,
            Target::Multipliers(vec![(2, 3.3)]),
            [100, 60, 33],
        ),
        (Sizes::Over, shares.clone(), [100, 60, 40]),
        (Sizes::Under, Target::Ratio(0.15), [67, 60, 10]),
        (Sizes::Under, Target::Ratio(0.1), [100, 60, 10]),
        (
            Sizes::Under,
            Target::Counts(vec![(0, 99), (2, 1)]),
            [99, 60, 1],
        ),
        (
            Sizes::Under,
            Target::Multipliers(vec![(1, 0.25)]),
            [100, 15, 10],
        ),
        (Sizes::Under, shares, [25, 15, 10]),
    ] {
        let setup = Setup {
            target,
            lenient: true,
            ..Setup::default()
        };
        for entry in setup.samplers::<f64>().iter().filter(|e| e.sizes == sizes) {
            let x = entry.input(&x);
            let out = entry.sampler.resample(&x, &y, 2).unwrap();
            assert_eq!(out.counts_after().counts(), expected, "{}", entry.name);
            check(entry, (&x, (&y).into()), &[CATEGORY], &out);
        }
    }
}

#[test]
fn a_missing_value_passes_through_or_is_located() {
    let (x, y) = data(&[60, 20], 4, 1);
    let row = y.iter().rposition(|&class| class == 1).unwrap();
    for entry in table::all::<f64, u8>() {
        let mut x = entry.input(&x);
        x[[row, 2]] = f64::NAN;
        match entry.sampler.resample(&x, &y, 1) {
            Ok(out) => assert!(entry.has(Has::LabelsOnly) && out.x().iter().any(|v| v.is_nan())),
            Err(Error::InvalidValue {
                row: at, column, ..
            }) if !entry.has(Has::LabelsOnly) => {
                assert_eq!((at, column), (row, Some(2)), "{}", entry.name);
            }
            Err(error) => panic!("{}: {error}", entry.name),
        }
    }
}

/// The p-values of a strong effect differ by less than a squared distance can hold.
#[test]
fn distances_that_underflow_tie() {
    let (x, y) = data(&[90, 40], 2, 1);
    let x = Array2::from_shape_fn(x.dim(), |(row, column)| match column {
        0 if row % 3 == 0 => 10_f64.powi(-170 - row as i32),
        0 => x[[row, 0]].abs() + 1.0,
        _ => 0.0,
    });
    let zeros = x.mapv(|value| if value < 1e-100 { 0.0 } else { value });
    let setup = Setup {
        lenient: true,
        ..Setup::default()
    };
    for entry in setup.samplers::<f64>() {
        let [tiny, zero] = [&x, &zeros].map(|x| {
            let out = entry.sampler.resample(&entry.input(x), &y, 0);
            out.unwrap_or_else(|error| panic!("{}: {error}", entry.name))
        });
        assert!(tiny.origins().eq(zero.origins()), "{}", entry.name);
    }
}
