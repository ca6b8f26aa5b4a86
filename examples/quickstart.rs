//! The whole job: compare learners and rebalancing, fit with a floor on recall, and report on test
//! rows.
//!
//! Run with `cargo run --release --example quickstart`.

mod wine;

use counterweight::metrics::{BinaryCounts, Guarantee};
use counterweight::pipeline::{Boosted, Logistic, Pipeline, compare};
use counterweight::resampling::Smote;
use wine::{GOOD, Wines};

fn main() -> wine::Result<()> {
    let [train, test] = Wines::load()?.split(0.25, 42)?;
    let guarantee = Guarantee::recall(0.8).confidence(0.95);

    let linear = Pipeline::new(Logistic::new()).into_any();
    let trees = Pipeline::new(Boosted::new()).into_any();
    let candidates = [
        ("logistic", linear.clone()),
        ("logistic, class weights", linear.balanced_weights()),
        ("boosted trees", trees.clone()),
        ("boosted trees, SMOTE", trees.sampler(Smote::new())),
    ];
    let comparison = compare(&candidates, &train.x, &train.y, &GOOD, guarantee, 42)?;
    println!("{comparison:.3}\n");

    let fitted = comparison.fit()?;
    println!("{fitted:.3}\n");

    let outcome = BinaryCounts::from_decisions(&test.y, &fitted.decide(&test.x)?, &GOOD)?;
    let (recall, precision) = outcome
        .recall()
        .zip(outcome.precision())
        .ok_or("no rates")?;
    println!("On the test wines, recall is {recall:.3} and precision {precision:.3}:\n{outcome}");
    Ok(())
}
