//! Tables, learners and pipelines. The table is that of [`Columns`].

use counterweight::pipeline::{Boosted, Learner, Logistic, Pipeline, Training, compare};
use counterweight::resampling::Smote;
use test_data::bench::imbalanced;

use crate::Case;
use crate::inputs::{Columns, costs, scores, sparse, table};
use crate::measure::measure;

pub const DATA: &[Case] = &[(
    "`Table` of 8 numbers, a category and an id, {} rows",
    100_000,
    |n| {
        let columns = Columns::new(n);
        measure(|| columns.table())
    },
)];

pub const PIPELINE: &[Case] = &[
    ("`Logistic`, {} rows × 30", 30_000, |n| {
        let (x, y) = imbalanced(n, 30, n / 20);
        measure(|| Logistic::new().fit(&Training::new(&x, &y)?))
    }),
    (
        "`Logistic`, {} sparse rows of 20 words, with as many columns",
        10_000,
        |n| {
            let (x, (y, _)) = (sparse(n, n, 20), scores(n, 0.05));
            measure(|| Logistic::new().fit(&Training::new(&x, &y)?))
        },
    ),
    ("`effects` of each of {} sparse columns", 20_000, |n| {
        let (x, (y, _)) = (sparse(2000, n, 20), scores(2000, 0.05));
        let model = Logistic::new()
            .fit(&Training::new(&x, &y).unwrap())
            .unwrap();
        let effects = (0..n).map(|column| model.effects(column, 1.0));
        measure(|| effects.collect::<Result<Vec<_>, _>>())
    }),
    ("`Boosted`, 100 trees on {} rows × 30", 20_000, |n| {
        let (x, y) = imbalanced(n, 30, n / 20);
        measure(|| Boosted::new().trees(100).fit(&Training::new(&x, &y)?))
    }),
    (
        "`Pipeline` with `Logistic`, a table of {} rows",
        10_000,
        |n| {
            let (x, y) = table(n);
            measure(|| Pipeline::new(Logistic::new()).fit_binary(&x, &y, &true, costs(), 1))
        },
    ),
    (
        "`Pipeline` with `Boosted`, a table of {} rows",
        10_000,
        |n| {
            let (x, y) = table(n);
            measure(|| Pipeline::new(Boosted::new()).fit_binary(&x, &y, &true, costs(), 1))
        },
    ),
    ("serving `Boosted`, a table of {} rows", 50_000, |n| {
        let ((x, y), (new, _)) = (table(5000), table(n));
        let pipeline = Pipeline::new(Boosted::new().trees(100));
        let fitted = pipeline.fit_binary(&x, &y, &true, costs(), 1).unwrap();
        measure(|| fitted.decide(&new))
    }),
    (
        "`compare` of `Logistic` plain, weighted and after SMOTE, {} rows × 8",
        5000,
        |n| {
            let (x, y) = imbalanced(n, 8, n / 20);
            let plain = || Pipeline::new(Logistic::new());
            let candidates = [
                ("plain", plain()),
                ("weights", plain().balanced_weights()),
                ("SMOTE", plain().sampler(Smote::new())),
            ];
            measure(|| compare(&candidates, &x, &y, &1, costs(), 1).map(|found| found.chosen()))
        },
    ),
];
