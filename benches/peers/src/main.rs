//! Times counterweight and its peers on the same seeded data, and checks that they agree.

mod neighbors;
mod python;
mod samplers;
mod statistics;
#[path = "../../support/mod.rs"]
mod support;
mod table;

use neighbors::{few_columns, many_columns};
use samplers::smote;
use statistics::prevalence;

/// The work, the ratio that is aimed for, and the comparison.
type Case = (&'static str, f64, fn() -> table::Row);

#[rustfmt::skip]
const CASES: [Case; 15] = [
    ("neighbours, 200,000 × 3", 1.3, || few_columns::<3>(200_000)),
    ("neighbours, 50,000 × 8", 2.5, || few_columns::<8>(50_000)),
    ("neighbours, 20,000 × 30", 4.0, || many_columns(20_000, 30)),
    ("neighbours, 20,000 × 128", 4.0, || many_columns(20_000, 128)),
    ("neighbours, 5,000 × 768", 2.0, || many_columns(5_000, 768)),
    ("SMOTE, 284,807 × 30, 492 rare", 1.5, || smote(284_807, 30, 492)),
    ("SMOTE, 200,000 × 30, 20,000 rare", 10.0, || smote(200_000, 30, 20_000)),
    ("SMOTE, 1,000,000 × 8, 50,000 rare", 25.0, || smote(1_000_000, 8, 50_000)),
    ("Tomek links, 50,000 × 30, 5% rare", 50.0, samplers::tomek),
    ("edited neighbours, same data", 12.0, samplers::edited),
    ("SMOTE + edited neighbours, same data", 12.0, samplers::smote_edited),
    ("ROC AUC, 10 million rows, 1% positive", 25.0, statistics::auc),
    ("confusion matrix, 10 million rows, 10 classes", 20.0, statistics::confusion),
    ("prevalence, a million rows, 2 classes", 20.0, || prevalence(2)),
    ("prevalence, a million rows, 10 classes", 8.0, || prevalence(10)),
];

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    support::head(&table::HEAD);
    for (work, target, compare) in CASES.iter().filter(|case| case.0.contains(&filter)) {
        compare().print(work, *target);
    }
    if "kernel".contains(&filter) {
        neighbors::kernel_share();
    }
}
