//! The oversamplers, chains, targets and results.

use counterweight::neighbors::Search;
use counterweight::prevalence::Prevalence;
use counterweight::resampling::*;
use counterweight::{Error, Float};
use ndarray::{Array1, Array2, arr0, s};
use proptest::collection::vec;
use proptest::prelude::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{Inputs, count, float, inputs};

fn target() -> impl Strategy<Value = Target<u8>> {
    let shares = |p: f64| Prevalence::new([(0, p), (1, 1.0 - p)]).ok();
    // A share this small, but not smaller, asks for more rows than is quick yet few enough to fit.
    let share = float().prop_filter("slow", |p| !(1e-12..1e-3).contains(&p.min(1.0 - p)));
    prop_oneof![
        4 => Just(Target::Balance),
        1 => float().prop_map(Target::Ratio),
        1 => vec((0..3_u8, prop_oneof![count(), 20..40_usize]), 0..3).prop_map(Target::Counts),
        1 => vec((0..3_u8, float()), 0..3).prop_map(Target::Multipliers),
        1 => share.prop_filter_map("not shares", shares).prop_map(Target::Prevalence),
    ]
}

#[derive(Debug, Clone)]
struct Options {
    target: Target<u8>,
    k: usize,
    m: usize,
    shrinkage: f64,
    flags: [bool; 4],
    integer: Vec<usize>,
    categorical: Vec<usize>,
}

fn options() -> impl Strategy<Value = Options> {
    let columns = || prop_oneof![3 => Just(vec![]), 2 => Just(vec![0]), 1 => vec(count(), 1..3)];
    let flags = any::<[bool; 4]>();
    (
        target(),
        count(),
        count(),
        float(),
        flags,
        columns(),
        columns(),
    )
        .prop_map(
            |(target, k, m, shrinkage, flags, integer, categorical)| Options {
                target,
                k,
                m,
                shrinkage,
                flags,
                integer,
                categorical,
            },
        )
}

#[track_caller]
fn check<F: Float>(sampler: &impl Resampler<F, u8>, x: &Array2<F>, y: &[u8]) {
    let Some(out) = answer(sampler.resample(x, y, 1)) else {
        return;
    };
    assert_eq!(out.x().dim(), (out.counts_after().total(), x.ncols()));
    assert!(out.x().iter().all(|value| value.to_f64().is_finite()));
    assert_eq!(out.carry(y).unwrap(), out.y());
    for (class, size) in out.counts_after().iter() {
        assert_eq!(out.y().iter().filter(|&label| label == class).count(), size);
    }
    assert!(out.origin(usize::MAX).is_none() && !out.to_string().is_empty());
    assert_eq!(out.counts_before().total(), y.len());
    for (row, origin) in out.x().rows().into_iter().zip(out.origins()) {
        assert!(origin.is_synthetic() || row == x.row(origin.source()));
    }
    assert_eq!(out.features().nrows(), out.nrows());
    assert!(out.into_sparse().is_err());
}

#[track_caller]
fn check_with_batches<F: Float>(
    sampler: impl Synthesize<F, u8>,
    x: &Array2<F>,
    y: &[u8],
    n: usize,
) {
    check(&sampler, x, y);
    if let Some(new) = answer(sampler.new_rows(x, y, 1)) {
        let end = new.nrows();
        let first = new
            .batches(n)
            .and_then(|mut all| all.next().unwrap_or(new.batch(0..0)));
        let ranges = [end.saturating_sub(2)..end, 0..n, n..end];
        answers(
            ranges
                .map(|rows| new.batch(rows))
                .into_iter()
                .chain([first]),
        );
        assert_eq!(new.origin(n).is_some(), n < end);
    }
}

fn check_all<F: Float>(x: &Array2<F>, y: &[u8], options: &Options) {
    let Options {
        target,
        k,
        m,
        integer,
        categorical,
        ..
    } = options;
    let [shrink, fall_back, standardize, second] = options.flags;
    let search = Search::new().standardize(standardize);
    macro_rules! tuned {
        ($sampler:expr) => {
            $sampler
                .target(target.clone())
                .neighbors(*k)
                .shrink_neighbors(shrink)
                .search(search.clone())
                .integer_columns(integer)
        };
    }
    let version = [BorderlineVersion::One, BorderlineVersion::Two][usize::from(second)];
    let borderline = BorderlineSmote::new().version(version).border_neighbors(*m);
    let rose = Rose::new()
        .target(target.clone())
        .shrinkage(options.shrinkage);
    let rose = rose
        .integer_columns(integer)
        .categorical_columns(categorical);
    let nominal = SmoteN::new().target(target.clone()).neighbors(*k);
    check(
        &Chain::new(&rose, tuned!(Smote::new())).then(RandomUnder::new()),
        x,
        y,
    );
    check_with_batches(tuned!(Smote::new()), x, y, *m);
    check_with_batches(tuned!(borderline.fall_back_to_smote(fall_back)), x, y, *m);
    check_with_batches(
        tuned!(Adasyn::new().fall_back_to_smote(fall_back)),
        x,
        y,
        *m,
    );
    check_with_batches(tuned!(SmoteNc::new(categorical)), x, y, *m);
    check_with_batches(nominal.shrink_neighbors(shrink), x, y, *m);
    check_with_batches(rose, x, y, *m);
}

hostile! {
    cases = 3000;

    fn synthetic_samplers(Inputs { mut x, y, .. } in inputs(), options in options(), whole in 0..4_usize) {
        for mut column in x.columns_mut().into_iter().take(whole) {
            column.mapv_inplace(|value| if value.abs() <= 1.0 { (3.0 * value).round() } else { value });
        }
        check_all(&x, &y, &options);
        check_all(&x.mapv(|value| value as f32), &y, &options);
    }

    fn extreme_values_side_by_side(
        cells in vec(float().prop_filter("not finite", |value| value.is_finite()), 16),
        options in options(),
        whole in 1..3_usize,
    ) {
        let mut x = Array2::from_shape_vec((8, 2), cells).unwrap();
        x.slice_mut(s![.., ..whole]).mapv_inplace(f64::round);
        check_all(&x, &[0, 1, 0, 0, 1, 0, 1, 0], &options);
    }

    fn random_samplers(Inputs { x, y, p, .. } in inputs(), target in target(), replace: bool) {
        let over = RandomOver::new().target(target.clone());
        let under = RandomUnder::new().target(target).replacement(replace);
        for chosen in answers([over.indices(&y, 1), under.indices(&y, 1)]) {
            prop_assert_eq!(chosen.rows().len(), chosen.counts_after().total());
            prop_assert_eq!(chosen.carry(&p).is_ok(), p.len() == y.len());
        }
        let x = x.mapv(|value| if value.is_finite() { value } else { 0.0 });
        check(&over, &x, &y);
        check(&under, &x, &y);
    }

    fn results_built_by_hand(
        Inputs { x, y, predicted, .. } in inputs(),
        (base, neighbor, step) in (count(), count(), float()),
        rows in vec(count(), 0..6),
    ) {
        let x = x.mapv(|value| if value.is_finite() { value } else { 0.0 });
        answer(Resampled::from_rows(&x, &y, &rows));
        let mut origins: Vec<Origin> = (0..y.len()).map(Origin::Row).collect();
        answer(Resampled::new(x.clone(), predicted.into(), origins.clone(), &y));
        origins.pop();
        origins.push(Origin::interpolated(base, neighbor, step));
        answer(Resampled::new(x, y.clone().into(), origins, &y));
    }
}

#[test]
fn broadcast_inputs_too_large_to_copy_are_refused() {
    let (cell, label) = (arr0(1.0), arr0(0_u8));
    let y = Array1::from(vec![0_u8, 0, 0, 1, 1]);
    let wide = cell.broadcast((5, usize::MAX / 64)).unwrap();
    let long = cell.broadcast((usize::MAX / 64, 1)).unwrap();
    let labels = label.broadcast(usize::MAX / 64).unwrap();
    let smote = Smote::new().neighbors(1);
    for (x, y) in [(wide, y.view()), (long, labels)] {
        assert!(matches!(
            smote.resample(x, y, 0),
            Err(Error::TooLarge { .. })
        ));
        assert!(matches!(
            smote.new_rows(x, y, 0),
            Err(Error::TooLarge { .. })
        ));
        assert!(matches!(
            RandomOver::new().resample(x, y, 0),
            Err(Error::TooLarge { .. })
        ));
    }
    let chosen = RandomOver::new().indices(&y, 0).unwrap();
    assert!(matches!(chosen.carry(wide), Err(Error::TooLarge { .. })));
}
