use counterweight::Error;
use counterweight::validation::{Bootstrap, Split, StratifiedKFold, StratifiedSplit, TimeSplit};
use ndarray::arr0;
use proptest::prelude::*;

use super::answers::{answers, hostile};
use super::inputs::{Inputs, count, float, inputs};

#[track_caller]
fn check_split(y: &[u8], split: &Split) {
    let (train, test) = split.clone().into_parts();
    assert_eq!(&Split::new(train, test).unwrap(), split);
    let (train, test) = split.take(y).unwrap();
    assert_eq!(train.len() + test.len(), y.len());
    assert!(split.take(&y[1..]).is_err() && split.take(&y[..0]).is_err());
    assert!(
        y.iter()
            .all(|class| split.train().iter().any(|&row| y[row] == *class))
    );
}

hostile! {
    cases = 2000;

    fn splits(
        inputs in inputs(),
        (share, folds, repeats) in (float(), count(), count()),
        (shuffle, singletons, seed) in any::<(bool, bool, u64)>(),
    ) {
        let Inputs { y, p, .. } = inputs;
        let groups = p.mapv(|p| (p * 8.0) as u8);
        let holdout = StratifiedSplit::new().test_share(share).train_on_singletons(singletons);
        let made = [holdout.split(&y, seed), holdout.split_groups(&y, &groups, seed)];
        answers(made).iter().for_each(|split| check_split(&y, split));

        let k_fold = StratifiedKFold::new().folds(folds).repeats(repeats).shuffle(shuffle);
        let k_fold = k_fold.train_on_singletons(singletons);
        let made = [k_fold.split(&y, seed), k_fold.split_groups(&y, &groups, seed)];
        for splits in answers(made) {
            prop_assert_eq!(splits.len(), folds * repeats);
            splits.iter().for_each(|split| check_split(&y, split));
        }
    }

    fn time_splits(inputs in inputs(), (folds, gap, window) in (count(), count(), count()), share in float()) {
        // Edge values become the least and the greatest time.
        let times = inputs.p.mapv(|p| (p * 20.0) as i64);
        let plain = TimeSplit::new().folds(folds);
        let narrow = plain.clone().gap(gap as u64).window(window as u64);
        let splitters = [narrow, plain.clone().test_share(share), plain];
        for splits in answers(splitters.map(|splitter| splitter.split(&times))) {
            prop_assert_eq!(splits.len(), folds);
            for split in splits {
                let last = split.train().iter().map(|&row| times[row]).max();
                prop_assert!(last.is_some() && last < split.test().iter().map(|&row| times[row]).min());
            }
        }
    }

    fn bootstrap(inputs in inputs(), level in float(), resamples in count()) {
        let Inputs { y, predicted: groups, p, .. } = inputs;
        let bootstrap = Bootstrap::new().level(level).resamples(resamples.saturating_mul(9));
        let metric = |rows: &[usize]| Ok(p.get(rows[0]).copied());
        let made = [bootstrap.interval(&y, metric, 0), bootstrap.interval_groups(&y, &groups, metric, 0)];
        for interval in answers(made) {
            prop_assert!(interval.lower() <= interval.upper());
            prop_assert!(interval.lower().is_finite() && interval.upper().is_finite());
        }
    }
}

#[test]
fn input_too_large_to_copy_is_refused() {
    let label = arr0(1);
    let y = label.broadcast(1 << 60).unwrap();
    for error in [
        StratifiedSplit::new().split(y, 0).unwrap_err(),
        TimeSplit::new().split(y).unwrap_err(),
        StratifiedKFold::new().split_groups(y, y, 0).unwrap_err(),
        Bootstrap::new().interval(y, |_| Ok(0.0), 0).unwrap_err(),
    ] {
        assert!(matches!(error, Error::TooLarge { .. }), "{error}");
    }
}
