use std::sync::Mutex;

use approx::assert_abs_diff_eq;
use counterweight::validation::Bootstrap;
use counterweight::{Error, Result, metrics};

use super::{blocks, count};
use crate::common;

fn mean(values: &[f64]) -> impl Fn(&[usize]) -> Result<f64> + Sync {
    |rows| Ok(rows.iter().map(|&row| values[row]).sum::<f64>() / rows.len() as f64)
}

fn noise(rows: usize, seed: u64) -> Vec<f64> {
    common::gaussian(rows, 1, seed).into_iter().collect()
}

#[test]
fn resamples_keep_every_class_and_the_ends_are_past_their_quantiles() {
    let (y, values, seen) = (blocks(&[30, 2, 1]), noise(33, 1), Mutex::new(Vec::new()));
    let metric = |rows: &[usize]| {
        assert!(rows.is_sorted() && (33..=35).contains(&rows.len()));
        assert!((0..3).all(|class| count(&y, rows, &class) > 0));
        mean(&values)(rows).inspect(|&value| seen.lock().unwrap().push(value))
    };
    let bootstrap = Bootstrap::new().resamples(300).level(0.8);
    let interval = bootstrap.interval(&y, metric, 0).unwrap();

    let mut seen = seen.into_inner().unwrap();
    assert_eq!(seen.remove(0), values.iter().sum::<f64>() / 33.0);
    seen.truncate(300);
    seen.sort_by(f64::total_cmp);
    assert_eq!(interval.level(), 0.8);
    assert!(interval.lower() <= seen[30] && interval.upper() >= seen[269]);
}

#[test]
fn the_interval_of_a_mean_covers_the_truth() {
    let y = blocks(&[60, 40]);
    let bootstrap = Bootstrap::new().resamples(300).level(0.9);
    let covers = |&seed: &u64| {
        let values = noise(100, seed);
        bootstrap
            .interval(&y, mean(&values), seed)
            .unwrap()
            .contains(0.0)
    };
    let covered = (0..400).filter(covers).count();
    assert!((340..=376).contains(&covered), "{covered}");
}

#[test]
fn copies_of_a_row_in_one_group_add_no_certainty() {
    let (y, values) = (blocks(&[40, 10]), noise(50, 1));
    let once = Bootstrap::new().interval(&y, mean(&values), 0).unwrap();
    let groups: Vec<usize> = (0..200).map(|row| 50 - row % 50).collect();
    let (y, values) = (y.repeat(4), values.repeat(4));
    let grouped = Bootstrap::new()
        .interval_groups(&y, &groups, mean(&values), 0)
        .unwrap();
    assert_abs_diff_eq!(grouped.lower(), once.lower(), epsilon = 1e-12);
    assert_abs_diff_eq!(grouped.upper(), once.upper(), epsilon = 1e-12);
}

#[test]
fn mixed_groups_stay_whole_and_keep_every_class() {
    let (y, groups) = ([1, 0, 1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 2, 3, 3]);
    let whole = Mutex::new(Vec::new());
    let metric = |rows: &[usize]| -> Result<f64> {
        let times = |row| rows.iter().filter(|&&drawn| drawn == row).count();
        assert!(count(&y, rows, &0) > 0 && count(&y, rows, &1) > 0);
        let is_whole = [1, 3, 4, 7].map(times) == [0, 2, 2, 6].map(times);
        whole.lock().unwrap().push(is_whole);
        Ok(count(&y, rows, &1) as f64)
    };
    let interval = Bootstrap::new().interval_groups(&y, &groups, metric, 0);
    assert_eq!(interval.unwrap().estimate(), 3.0);
    assert_eq!(whole.into_inner().unwrap()[..=2000], [true; 2001]);
}

#[test]
fn groups_that_each_hold_their_own_classes_add_spread() {
    // Each group has another subset of six classes.
    let rows = (1..64_u32).flat_map(|group| (0..6).map(move |class| (class, group)));
    let (y, groups): (Vec<u32>, Vec<u32>) = rows
        .filter(|(class, group)| group >> class & 1 == 1)
        .unzip();
    let of_group = noise(64, 1);
    let values: Vec<f64> = groups
        .iter()
        .map(|&group| of_group[group as usize])
        .collect();
    let interval = Bootstrap::new()
        .interval_groups(&y, &groups, mean(&values), 0)
        .unwrap();
    assert!(
        (0.4..0.7).contains(&(interval.upper() - interval.lower())),
        "{interval}"
    );
}

#[test]
fn the_seed_alone_decides() {
    let values: Vec<f64> = (0..16).map(f64::from).collect();
    let run = |y: &[usize], seed| {
        Bootstrap::new()
            .resamples(41)
            .interval(y, mean(&values), seed)
    };
    let y = blocks(&[12, 4]);
    let expected = common::on_threads(1, || run(&y, 42).unwrap());
    assert_eq!(
        expected.to_string(),
        "7.5000 (95% interval 5.5170 to 9.7815)"
    );
    let renamed: Vec<usize> = y.iter().map(|class| 9 - class).collect();
    assert_eq!(
        common::on_threads(3, || run(&renamed, 42).unwrap()),
        expected
    );
    assert_ne!(run(&y, 43).unwrap(), expected);
}

#[test]
fn no_resample_is_skipped() {
    let y = blocks(&[10, 10]);
    let sometimes = |rows: &[usize]| Ok::<_, Error>(rows.contains(&0).then_some(1.0));
    let error = Bootstrap::new().interval(&y, sometimes, 0).unwrap_err();
    assert!(error.to_string().contains("some resamples"));

    let failing = |_: &[usize]| Err::<f64, Box<dyn std::error::Error + Send + Sync>>("mine".into());
    let error = Bootstrap::new().interval(&y, failing, 0).unwrap_err();
    assert_eq!(error.to_string(), "mine");

    let error = Bootstrap::new()
        .resamples(39)
        .interval(&y, sometimes, 0)
        .unwrap_err();
    assert!(error.to_string().contains("40 or more"));
}

#[test]
#[ignore = "a simulation of some seconds"]
fn an_auc_is_covered_from_five_positives() {
    // Unit normal scores whose means are √2 apart have an AUC of Φ(1).
    const TRUTH: f64 = 0.841_344_746;
    let coverage = [5, 20, 100].map(|positives| {
        let y = blocks(&[200, positives]);
        let covers = |&seed: &u64| {
            let noise = noise(y.len(), seed);
            let auc = |rows: &[usize]| {
                let row = |&i: &usize| (y[i], noise[i] + y[i] as f64 * std::f64::consts::SQRT_2);
                let (actual, scores): (Vec<_>, Vec<_>) = rows.iter().map(row).unzip();
                metrics::roc_auc(&actual, &scores, &1)
            };
            let interval = Bootstrap::new().resamples(400).interval(&y, auc, seed);
            interval.unwrap().contains(TRUTH)
        };
        let covered = (0..1000).filter(covers).count();
        println!("{positives} positive rows: covered {covered} times in 1000");
        covered
    });
    assert!(coverage.iter().all(|&covered| covered >= 930) && coverage[2] <= 985);
}
