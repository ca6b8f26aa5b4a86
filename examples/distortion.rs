//! Resampling distorts probabilities, and its correction repairs them.
//!
//! A `Pipeline` does this for you. This example does it by hand, to show the size of the error.
//!
//! Run with `cargo run --release --example distortion`.

mod wine;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::BinaryCounts;
use counterweight::neighbors::Search;
use counterweight::resampling::{Resample, Smote};
use wine::{GOOD, Wines};

fn main() -> wine::Result<()> {
    // Split first: resampling sees only the training rows.
    let [train, test] = Wines::load()?.split(0.4, 42)?;
    let plain = test.score_by(train.x.view(), train.y.view())?;

    let smote = Smote::new().search(Search::new().standardize(true));
    let balanced = smote.resample(&train.x, &train.y, 42)?;
    let distorted = test.score_by(balanced.x(), balanced.y())?;
    let corrected = balanced.correction().apply_binary(&distorted, &GOOD)?;

    // Passing over a good wine costs as much as tasting four ordinary ones in vain.
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;

    println!("{} held-out wines\n", test.y.len());
    println!("model             threshold  mean p  prevalence  balanced accuracy  cost");
    for (model, p, threshold) in [
        ("plain", &plain, 0.5),
        ("plain", &plain, costs.threshold()),
        ("SMOTE", &distorted, costs.threshold()),
        ("SMOTE, corrected", &corrected, costs.threshold()),
    ] {
        let outcome = BinaryCounts::from_scores(&test.y, p, &GOOD, threshold)?;
        println!(
            "{model:<16}  {threshold:>9.2}  {:>6.3}  {:>10.3}  {:>17.3}  {:>4}",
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
