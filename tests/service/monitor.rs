//! The monitor of a fit for costs, and of a table's columns.

use counterweight::data::Table;
use counterweight::pipeline::{Boosted, Logistic, Pipeline};
use ndarray::Array2;

use super::scored;
use crate::common;
use crate::pipeline::costs;

fn rows(count: usize, world: (f64, f64), seed: u64) -> (Array2<f64>, Vec<bool>) {
    let (y, scores) = scored(count, world, &mut common::rng(seed));
    let mut x = common::gaussian(count, 3, !seed);
    (x.column_mut(0).iter_mut().zip(scores)).for_each(|(cell, p)| *cell = (p / (1.0 - p)).ln());
    (x, y)
}

#[test]
fn a_fit_for_costs_seldom_alarms_without_cause() {
    let pipelines = [
        Pipeline::new(Logistic::new()).into_any(),
        Pipeline::new(Boosted::new().trees(30)).into_any(),
    ];
    let (calm, _) = rows(20_000, (0.2, 2.0), 0);
    let spread = &(&calm + 3.0) * 2.0 - 3.0;
    for (pipeline, size) in pipelines
        .iter()
        .flat_map(|pipeline| [(pipeline, 600), (pipeline, 6000)])
    {
        let mut alarms = [0; 2];
        for seed in 1..=20 {
            let (x, y) = rows(size, (0.1, 2.0), seed);
            let fitted = pipeline.fit_binary(&x, &y, &true, costs(), seed).unwrap();
            for (alarms, served) in alarms.iter_mut().zip([&calm, &spread]) {
                *alarms += u32::from(
                    fitted
                        .observe(&mut fitted.monitor().unwrap(), served)
                        .unwrap()
                        .drifted(),
                );
            }
        }
        println!("{size} rows: alarms {alarms:?} of 20");
        assert!(alarms[0] <= 2 && (size < 6000 || alarms[1] >= 18));
    }
}

#[test]
fn it_names_the_columns_that_changed() {
    let table = |seed: u64, spoil: bool| {
        let (x, y) = rows(2000, (0.1, 2.0), seed);
        let is_bad = |row: usize| spoil && row.is_multiple_of(5);
        let table = Table::builder()
            .number("signal", x.column(0).iter())
            .number(
                "age",
                (0..2000).map(|row| (row % 50 > 0 && !is_bad(row)).then_some(x[[row, 1]])),
            )
            .number(
                "amount",
                (0..2000).map(|row| x[[row, 2]] * if spoil { 100.0 } else { 1.0 }),
            )
            .category(
                "shop",
                (0..2000).map(|row| {
                    if is_bad(row) {
                        "new"
                    } else {
                        ["a", "b"][row % 2]
                    }
                }),
            )
            .category("order", (0..2000).map(|row| format!("{seed}-{row}")));
        (table.build().unwrap(), y)
    };
    let (x, y) = table(1, false);
    let fitted = Pipeline::new(Logistic::new())
        .fit_binary(&x, &y, &true, costs(), 0)
        .unwrap();
    let mut monitor = fitted.monitor().unwrap();
    for seed in 2..12 {
        assert_eq!(
            fitted
                .observe(&mut monitor, &table(seed, false).0)
                .unwrap()
                .changed_columns()
                .len(),
            0
        );
    }
    let statuses = Vec::from_iter(
        (12..16).map(|seed| fitted.observe(&mut monitor, &table(seed, true).0).unwrap()),
    );
    assert!(
        statuses[3].changed_columns().eq(["age", "amount", "shop"]),
        "{}",
        statuses[3]
    );
    assert!(statuses[3].to_string().contains("are unseen levels"));
    for (format, loaded) in common::round_trips(&monitor) {
        assert_eq!(
            loaded.status().to_string(),
            statuses[3].to_string(),
            "{format:?}"
        );
    }
    monitor.restart();
    assert_eq!(monitor.status().changed_columns().len(), 0);
}
