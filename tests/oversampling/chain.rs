use counterweight::Error;
use counterweight::resampling::*;

use super::naive::*;

#[test]
fn a_chain_equals_its_stages_run_by_hand() {
    let (x, y) = blobs(&[200, 20], 2, 0);
    let (first, second) = (Smote::new().target(Target::Ratio(0.3)), RandomUnder::new());
    let context = Context::new(4);
    let middle = first.resample(&x, &y, context.stage(0)).unwrap();
    let last = second
        .resample(middle.x(), middle.y(), context.stage(1))
        .unwrap();

    let out = Chain::new(first, second).resample(&x, &y, 4).unwrap();
    assert_eq!((out.x(), out.y()), (last.x(), last.y()));
    assert_rebuilt(&x, &y, &out, 0..2);
    assert_eq!(steps(&out).len(), 40);
    assert_eq!(out.counts_before().counts(), [200, 20]);
    assert_eq!(out.counts_after().counts(), [60, 60]);
    let corrected = out.correction().apply_binary(&[0.5], &1).unwrap()[0];
    approx::assert_relative_eq!(corrected, 20.0 / 220.0, epsilon = 1e-15);
    assert!(!out.correction_is_exact());
}

#[test]
fn parents_are_rows_of_the_callers_input() {
    let (x, y) = blobs(&[200, 20], 2, 0);
    let chain = Chain::new(RandomUnder::new().target(Target::Ratio(0.2)), Smote::new());
    let out = chain.resample(&x, &y, 0).unwrap();
    assert_eq!(steps(&out).len(), 80);
    assert_rebuilt(&x, &y, &out, 0..2);
}

#[test]
fn a_child_of_a_synthetic_row_is_derived() {
    let (x, y) = blobs(&[200, 20], 2, 0);
    let (first, context) = (Smote::new().target(grow_to(40)), Context::new(0));
    let middle = first.resample(&x, &y, context.stage(0)).unwrap();
    let seconds: [&dyn Resampler<f64, usize>; 2] = [&Smote::new(), &Rose::new()];
    for second in seconds {
        let last = second
            .resample(middle.x(), middle.y(), context.stage(1))
            .unwrap();
        let out = Chain::new(&first, second).resample(&x, &y, 0).unwrap();
        assert_rebuilt(&x, &y, &out, 0..2);
        for (traced, direct) in out.origins().zip(last.origins()).skip(240) {
            let source = middle.origin(direct.source()).unwrap().source();
            let expected = match direct {
                Origin::Interpolated { base, neighbor, .. } if base.max(neighbor) < 220 => direct,
                _ => Origin::derived(source),
            };
            assert_eq!(traced, expected);
        }
    }
}

#[test]
fn random_stages_keep_the_correction_exact() {
    let (x, y) = blobs(&[200, 20], 2, 0);
    let chain = Chain::new(RandomOver::new().target(grow_to(30)), RandomUnder::new())
        .then(RandomOver::new().target(grow_to(90)));
    let out = chain.resample(&x, &y, 0).unwrap();
    assert_eq!(out.counts_after().counts(), [30, 90]);
    assert!(out.correction_is_exact());
    assert_eq!(out.carry(&x).unwrap(), out.x());
}

#[test]
fn a_later_stages_error_names_the_callers_row() {
    let (mut x, y) = line(0..100, 100..110);
    x[[105, 0]] = f64::NAN;
    let chain = Chain::new(RandomUnder::new().target(Target::Ratio(0.5)), Smote::new());
    assert!(matches!(
        chain.resample(&x, &y, 0),
        Err(Error::InvalidValue { row: 105, .. })
    ));
    x[[105, 0]] = 1e200;
    assert!(matches!(
        chain.resample(&x, &y, 0),
        Err(Error::DistanceOutOfRange { row: 105, .. })
    ));
}
