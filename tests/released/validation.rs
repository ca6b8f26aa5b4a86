//! Splits, bootstrap draws and what cross-validation hands to a model.

use counterweight::resampling::Smote;
use counterweight::validation::*;
use counterweight::{Error, Result};
use ndarray::Array2;

use super::{Pins, mix, table, words};

/// Groups of very unequal size that mix the classes.
fn groups(count: u64) -> Vec<u64> {
    let group = |row: u64| mix(!row) % (1 + mix(row << 20) % count);
    (0..table::ROWS as u64).map(group).collect()
}

/// The labels with one more class, of a single row.
fn with_singleton() -> Vec<u8> {
    let mut y = table::labels();
    y[77] = 3;
    y
}

/// Splits under several seeds.
fn seeded(split: &dyn Fn(u64) -> Result<Vec<Split>>) -> Vec<u64> {
    let splits = [0, 1, u64::MAX].map(|seed| split(seed).unwrap()).concat();
    let sides = splits.iter().flat_map(|s| [s.train(), s.test()]);
    sides.flat_map(words).collect()
}

#[test]
fn holdout() {
    let mut pins = Pins::new("holdout");
    let holdout = StratifiedSplit::new;
    for (name, splitter, y) in [
        ("default", holdout(), table::labels()),
        ("a third", holdout().test_share(0.33), table::labels()),
        (
            "singleton",
            holdout().train_on_singletons(true),
            with_singleton(),
        ),
    ] {
        pins.add(name, &seeded(&|seed| Ok(vec![splitter.split(&y, seed)?])));
        for count in [12, 400] {
            let groups = groups(count);
            let splits = seeded(&|seed| Ok(vec![splitter.split_groups(&y, &groups, seed)?]));
            pins.add(&format!("{name}, {count} groups"), &splits);
        }
    }
    pins.check();
}

#[test]
fn k_fold() {
    let mut pins = Pins::new("k_fold");
    let k_fold = StratifiedKFold::new;
    for (name, splitter, y) in [
        ("default", k_fold(), table::labels()),
        ("repeated", k_fold().folds(3).repeats(2), table::labels()),
        (
            "in order",
            k_fold().folds(4).shuffle(false),
            table::labels(),
        ),
        (
            "singleton",
            k_fold().train_on_singletons(true),
            with_singleton(),
        ),
    ] {
        pins.add(name, &seeded(&|seed| splitter.split(&y, seed)));
        for count in [12, 400] {
            let groups = groups(count);
            let splits = seeded(&|seed| splitter.split_groups(&y, &groups, seed));
            pins.add(&format!("{name}, {count} groups"), &splits);
        }
    }
    pins.check();
}

#[test]
fn bootstrap() {
    let (y, mut pins) = (table::labels(), Pins::new("bootstrap"));
    // It depends on every row drawn, and on their order.
    let metric = |rows: &[usize]| -> Result<f64> {
        let digest = rows.iter().fold(0, |digest, &row| mix(digest ^ row as u64));
        Ok((digest >> 24) as f64)
    };
    for level in [0.3, 0.6, 0.9] {
        let bootstrap = Bootstrap::new().resamples(60).level(level);
        let rows = bootstrap.interval(&y, metric, 7);
        let groups = bootstrap.interval_groups(&y, &groups(400), metric, 8);
        for (name, interval) in [("rows", rows.unwrap()), ("groups", groups.unwrap())] {
            let ends = [interval.lower(), interval.estimate(), interval.upper()];
            pins.add(&format!("{name} at {level}"), &ends.map(f64::to_bits));
        }
    }
    pins.check();
}

#[test]
fn cross_validation() {
    let (x, y) = (table::distinct(3), table::labels());
    let splitter = StratifiedKFold::new().folds(3).repeats(2);
    let splits = splitter.split(&y, 9).unwrap();
    let plain = || CrossValidation::new(&splits);
    let mut pins = Pins::new("cross_validation");
    for (name, run) in [("plain", plain()), ("SMOTE", plain().sampler(Smote::new()))] {
        let (mut seeds, mut given) = (Vec::new(), Vec::new());
        let model = |fold: &Fold<'_, f64, u8>| {
            seeds.extend([fold.index() as u64, fold.seed()]);
            given.extend(fold.x_train().iter().map(|value| value.to_bits()));
            given.extend(fold.y_train().iter().map(|&class| u64::from(class)));
            given.extend(words(fold.train_rows()));
            Ok::<_, Error>(Array2::from_elem((fold.x_test().nrows(), 3), 1.0 / 3.0))
        };
        let out = run.predict(&x, &y, model, 10).unwrap();
        pins.add(&format!("{name} seeds"), &seeds);
        pins.add(&format!("{name} training rows"), &given);
        let order = [words(out.rows()), words(out.split_indices())].concat();
        pins.add(&format!("{name} order"), &order);
    }
    pins.check();
}
