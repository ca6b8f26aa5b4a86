use std::collections::BTreeSet;

use counterweight::Error;
use counterweight::resampling::*;
use ndarray::s;

use super::naive::*;
use crate::common;

fn assert_batches_equal_the_whole(sampler: impl Synthesize<f64, usize>) {
    // Enough new rows for several tasks, whose bounds fall inside classes.
    let (x, y) = blobs(&[1500, 60, 40], 50, 0);
    let x = (x + common::gaussian(1600, 1, 9) * 3.0).round();
    let whole = common::on_threads(1, || sampler.resample(&x, &y, 5).unwrap());
    let column_major = &common::layouts(&x)[1];
    let new = common::on_threads(3, || sampler.new_rows(column_major, &y, 5).unwrap());
    assert!(new.origins().eq(whole.origins().skip(1600)));
    assert_eq!(
        (new.origin(2899), new.origin(2900)),
        (whole.origin(4499), None)
    );
    assert_eq!(new.correction(), whole.correction());
    assert_eq!(new.counts_before(), whole.counts_before());
    assert_eq!(new.counts_after(), whole.counts_after());
    assert_eq!(new.to_string(), whole.to_string());
    for size in [1, 7, 1440, 2000, usize::MAX] {
        let mut start = 1600;
        assert_eq!(new.batches(size).unwrap().len(), 2900_usize.div_ceil(size));
        for batch in new.batches(size).unwrap() {
            let (x, y) = batch.unwrap();
            let rows = start..start + y.len();
            assert_eq!(x, whole.x().slice(s![rows.clone(), ..]));
            assert_eq!(y, whole.y().slice(s![rows]));
            start += y.len();
        }
        assert_eq!(start, whole.nrows());
    }
}

#[test]
fn batches_equal_the_whole_for_any_layout_and_thread_count() {
    assert_batches_equal_the_whole(Smote::new().integer_columns(&[2]));
    assert_batches_equal_the_whole(BorderlineSmote::new().version(BorderlineVersion::Two));
    assert_batches_equal_the_whole(Adasyn::new());
    assert_batches_equal_the_whole(Rose::new());
    assert_batches_equal_the_whole(SmoteNc::new(&[0, 7]));
    assert_batches_equal_the_whole(SmoteN::new());
}

#[test]
fn a_result_too_large_to_hold_can_be_streamed() {
    let (x, y) = blobs(&[20, 10], 3, 0);
    let smote = Smote::new().target(grow_to(usize::MAX / 4));
    assert!(matches!(
        smote.resample(&x, &y, 0),
        Err(Error::TooLarge { .. })
    ));
    let new = smote.new_rows(&x, &y, 0).unwrap();
    let end = new.nrows();
    assert_eq!(end, usize::MAX / 4 - 10);
    assert_eq!(new.batch(end - 4..end).unwrap().0.dim(), (4, 3));
    assert!(matches!(new.batch(0..end), Err(Error::TooLarge { .. })));
}

#[test]
fn base_rows_take_turns() {
    let (x, y) = blobs(&[105, 10], 2, 0);
    let new = Smote::new().new_rows(&x, &y, 0).unwrap();
    let bases: Vec<usize> = new.origins().map(|origin| origin.source()).collect();
    assert!(
        bases
            .windows(10)
            .all(|run| BTreeSet::from_iter(run).len() == 10)
    );
}

#[test]
fn ranges_are_checked() {
    let (x, y) = blobs(&[20, 10], 3, 0);
    let new = Smote::new().new_rows(&x, &y, 0).unwrap();
    for at in [0, 4, 10] {
        assert_eq!(new.batch(at..at).unwrap().0.dim(), (0, 3));
    }
    for (start, end) in [(0, 11), (5, 4), (11, 11)] {
        assert!(new.batch(start..end).is_err());
    }
    assert!(new.batches(0).is_err());
    let none = Smote::new()
        .target(Target::Ratio(0.5))
        .new_rows(&x, &y, 0)
        .unwrap();
    assert_eq!(none.batches(4).unwrap().count(), 0);
    assert_eq!(none.batch(0..0).unwrap().1.len(), 0);
}
