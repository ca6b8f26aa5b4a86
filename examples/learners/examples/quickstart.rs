//! Resampling distorts probabilities, and its correction repairs them.
//!
//! Run with `cargo run --release --example quickstart`.

mod wine;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::BinaryCounts;
use counterweight::resampling::{Resample, Smote};
use wine::{GOOD, Model, Wines};

fn main() -> wine::Result<()> {
    // Split first: scaling and resampling see only the training rows.
    let (train, test) = Wines::load().split_and_scale(0.4, 42)?;
    let plain = Model::fit(&train.x, &train.y)?.probabilities(&test.x);

    let balanced = Smote::new().resample(&train.x, &train.y, 42)?;
    let distorted = Model::fit(balanced.x(), balanced.y())?.probabilities(&test.x);
    let corrected = balanced.correction().apply_binary(&distorted, &GOOD)?;

    // Passing over a good wine costs as much as tasting four ordinary ones in vain.
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;

    println!("{} held-out wines\n", test.y.len());
    println!("model             cut at  mean p  true share  balanced accuracy  cost");
    for (model, p, threshold) in [
        ("plain", &plain, 0.5),
        ("plain", &plain, costs.threshold()),
        ("SMOTE", &distorted, costs.threshold()),
        ("SMOTE, corrected", &corrected, costs.threshold()),
    ] {
        let outcome = BinaryCounts::from_scores(&test.y, p, &GOOD, threshold)?;
        println!(
            "{model:<16}  {threshold:>6.2}  {:>6.3}  {:>10.3}  {:>17.3}  {:>4}",
            p.mean().ok_or("no rows")?,
            outcome.prevalence(),
            outcome.balanced_accuracy().ok_or("only one class")?,
            costs.cost_of(&outcome)?.total(),
        );
    }

    let flagged = costs.decide(&corrected)?;
    let cost = costs.realized_cost(&test.y, &flagged, &GOOD)?;
    println!("\nWith no model, the least cost is {}.", cost.baseline());
    Ok(())
}
